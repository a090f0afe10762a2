"""A model provider on loopback that answers from a script.

with ScriptedEndpoint(lambda prompt: Say("Hello")) as server:
    ...  # Point a client at server.url, then look at server.prompts and server.billed.
"""

import json
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler
from itertools import groupby
from socketserver import ThreadingTCPServer

from tests.support.streams import encode, events_for
from tests.support.wire import Prompt, Rejected, read_request, tokens_in, write_reply

APIS = {"/v1/responses": "responses", "/v1/chat/completions": "chat", "/v1/messages": "messages"}
# Every stream closes with at least this many events that say nothing.
CLOSING_EVENTS = {"responses": 1, "chat": 3, "messages": 2}


@dataclass
class Say:
    """A model's reply. It is billed, and cut short if it passes the request's output cap."""

    text: str = ""
    calls: list = field(default_factory=list)  # (name, arguments as a dict or as raw text)
    delay: float = 0.0
    cut_off: bool = False
    input_tokens: int | None = None
    lost: bool = False  # Billed, and then the connection drops.
    # A stream sends all that the model says, and then waits for this before it finishes.
    hold: threading.Event | None = None


@dataclass
class Stream:
    """Events sent as they are: JSON, data as text, or raw bytes. A threading.Event is waited for,
    and a Drop breaks the connection. It is not billed."""

    events: list
    delay: float = 0.0


@dataclass
class Fail:
    """Any status with any body: JSON, or text or bytes sent as they are. It is not billed."""

    status: int
    body: dict | list | str | bytes = ""
    headers: dict = field(default_factory=dict)
    delay: float = 0.0


@dataclass
class Drop:
    """Close the connection without a word. It is not billed."""

    delay: float = 0.0


@dataclass
class Bill:
    """Written when the request is accepted: hanging up saves nothing. Times are monotonic."""

    prompt: Prompt
    reply: Say
    input_tokens: int
    output_tokens: int
    started: float
    finished: float


def error(status, message, /, **details):
    """A failure in OpenAI's form, such as `error(429, "Slow down", code="slow_down")`."""
    return Fail(status, {"error": {"message": message, **details}})


def within_cap(say, cap):
    """The reply as it is sent, with arguments as text, and the tokens that it took."""
    calls = [(name, raw if isinstance(raw, str) else json.dumps(raw)) for name, raw in say.calls]
    tokens = max(1, tokens_in(say.text + "".join(raw for _, raw in calls)))
    if cap is None or tokens <= cap:
        return replace(say, calls=calls), tokens
    room = cap * 4 - len(say.text)
    kept = []
    for name, raw in calls:
        if room > 0:
            kept.append((name, raw[:room]))
        room -= len(raw)
    return replace(say, text=say.text[: cap * 4], calls=kept, cut_off=True), cap


class ScriptedEndpoint:
    """`script(prompt)` gives a Say, Fail or Drop. It runs on the request's thread and may block.

    An exception in it is raised again when the `with` block ends.
    """

    def __init__(self, script, models=("test-model",)):
        self.script = script
        # Given a background request's id, it may return a Fail or Drop in place of its state.
        self.poll_script = lambda remote_id: None
        self.models = models
        self.prompts = []
        self.rejected = []  # Why each request that broke the protocol was refused.
        self.billed = []
        self.listings = []  # The headers of each request for the list of models.
        self.polled = []
        self.cancelled = []
        self.peak = 0
        self.connections = []
        self.stopping = threading.Event()
        self._jobs = {}
        self._in_flight = 0
        self._crashes = []
        self._lock = threading.Lock()
        self._server = Server(("127.0.0.1", 0), Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self._crashes:
            raise self._crashes[0]

    @property
    def input_tokens(self):
        return sum(bill.input_tokens for bill in self.billed)

    @property
    def output_tokens(self):
        return sum(bill.output_tokens for bill in self.billed)

    def generate(self, prompt):
        with self._lock:
            self._in_flight += 1
            self.peak = max(self.peak, self._in_flight)
        try:
            answer = self._answer(prompt)
            self.stopping.wait(answer.delay)
            return answer
        except Rejected as reason:
            self.rejected.append(str(reason))
            return error(400, str(reason), type="invalid_request_error")
        except Exception as crash:
            self._crashes.append(crash)
            return error(401, f"The test's script raised {crash!r}")
        finally:
            with self._lock:
                self._in_flight -= 1

    def _answer(self, prompt):
        started = time.monotonic()
        try:
            read_request(prompt)
        finally:
            self.prompts.append(prompt)
        answer = self.script(prompt)
        if not isinstance(answer, Say):
            return answer
        say, output_tokens = within_cap(answer, prompt.output_cap)
        input_tokens = prompt.tokens if say.input_tokens is None else say.input_tokens
        bill = Bill(prompt, say, input_tokens, output_tokens, started, time.monotonic() + say.delay)
        self.billed.append(bill)
        if say.lost:
            return Drop(say.delay)
        body = write_reply(bill)
        if prompt.api == "responses" and prompt.body.get("background"):
            self._jobs[body["id"]] = (bill, body)
            return Fail(202, {"id": body["id"], "status": "queued"})
        if not prompt.body.get("stream"):
            return Fail(200, body, delay=say.delay)
        events = events_for(prompt, body)
        if say.hold:
            events.insert(-CLOSING_EVENTS[prompt.api], say.hold)
        return Stream(events, say.delay)

    def poll(self, remote_id):
        self.polled.append(remote_id)
        if answer := self.poll_script(remote_id):
            self.stopping.wait(answer.delay)
            return answer
        if remote_id not in self._jobs:
            return error(404, f"Response with id '{remote_id}' not found.")
        bill, body = self._jobs[remote_id]
        if remote_id in self.cancelled:
            return Fail(200, {"id": remote_id, "status": "cancelled", "output": []})
        if time.monotonic() < bill.finished:
            return Fail(200, {"id": remote_id, "status": "in_progress", "output": []})
        return Fail(200, body)


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.endpoint.connections.append(self.connection)
        with suppress(OSError):  # Clients are killed and time out on purpose.
            super().handle()

    def do_GET(self):
        endpoint = self.server.endpoint
        if self.path.partition("?")[0] == "/v1/models":
            endpoint.listings.append({name.lower(): value for name, value in self.headers.items()})
            listing = endpoint.models
            if not isinstance(listing, Fail):
                listing = Fail(200, {"data": [{"id": name} for name in listing]})
            self.send(listing)
        elif self.path.startswith("/v1/responses/"):
            self.send(endpoint.poll(self.path.split("/")[3]))
        else:
            self.send(Fail(404, "Not Found"))

    def do_POST(self):
        endpoint = self.server.endpoint
        length = int(self.headers.get("Content-Length", 0))
        data = self.rfile.read(length)
        if len(data) < length:
            self.send(Drop())
        elif self.path in APIS:
            headers = {name.lower(): value for name, value in self.headers.items()}
            self.send(endpoint.generate(Prompt(APIS[self.path], json.loads(data), headers)))
        elif self.path.startswith("/v1/responses/") and self.path.endswith("/cancel"):
            endpoint.cancelled.append(self.path.split("/")[3])
            self.send(Fail(200, {"status": "cancelled"}))
        else:
            self.send(Fail(404, "Not Found"))

    def send(self, answer):
        if isinstance(answer, Drop):
            self.close_connection = True
            return
        if isinstance(answer, Stream):
            self.stream(answer.events)
            return
        data, kind = answer.body, "text/plain"
        if not isinstance(data, str | bytes):
            data, kind = json.dumps(data), "application/json"
        if isinstance(data, str):
            data = data.encode()
        self.send_response(answer.status)
        headers = {"Content-Type": kind, "Content-Length": len(data), **answer.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def stream(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for is_step, group in groupby(events, lambda e: isinstance(e, Drop | threading.Event)):
            if not is_step:
                chunks = (b"%x\r\n%s\r\n" % (len(data), data) for data in map(encode, group))
                self.wfile.write(b"".join(chunks))
            elif isinstance(step := next(group), Drop):
                self.send(step)
                return
            else:
                while not (step.wait(0.05) or self.server.endpoint.stopping.is_set()):
                    pass
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *arguments):
        pass

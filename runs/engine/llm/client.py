"""A provider over HTTP. Each method makes one attempt; retrying is the caller's business."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from runs.engine.llm import error_parsing
from runs.engine.llm.adapter import Assembler
from runs.engine.llm.apis import ADAPTERS
from runs.engine.llm.decoding import as_object, as_objects, as_text, parse
from runs.engine.llm.endpoints import Endpoint
from runs.engine.llm.error_classification import classify
from runs.engine.llm.error_parsing import ParsedError
from runs.engine.llm.errors import BadRequest, FieldRefused, ModelError, RetryableError
from runs.engine.llm.fields import OUTPUT_CAPS, adjusted
from runs.engine.llm.messages import Json, ModelRequest, Pending, Reply
from runs.engine.llm.presets import preset_for
from runs.engine.llm.schemas import portable
from runs.engine.llm.transport import Answer, Exchange, Transport
from runs.text import one_line

# A provider holds a foreground flex request for up to an hour before it gives up itself.
FLEX_SECONDS = 3660
POLL_SECONDS = 60
QUICK_SECONDS = 10
MAX_QUOTED = 600
# Gateways give these when they stop waiting for a model that may well have carried on.
GATEWAY_TIMEOUTS = (504, 524)


class HttpClient:
    """Serves any number of concurrent calls on one event loop. `key` may be empty."""

    def __init__(
        self, endpoint: Endpoint, key: str, timeout: float = 600, idle_timeout: float | None = None
    ) -> None:
        self._preset = preset_for(endpoint)
        self._adapter = ADAPTERS[endpoint.api](self._preset)
        self._key = key.strip()
        self._headers = self._adapter.headers(self._key)
        self._timeout, self._idle_timeout = timeout, idle_timeout
        self._transport = Transport(endpoint.base_url)

    async def send(self, request: ModelRequest) -> Reply | Pending:
        body, assembler = self._write(request), self._adapter.assembler()
        held = body.get("service_tier") == "flex" and not body.get("background")
        answer = await self._transport.exchange(
            Exchange(
                "POST",
                self._adapter.path,
                self._headers,
                max(self._timeout, FLEX_SECONDS) if held else self._timeout,
                body,
                idle_seconds=self._idle_timeout if body.get("stream") and not held else None,
                on_event=partial(_take_event, assembler, request),
            )
        )
        try:
            if not answer.succeeded:
                raise self._rejection(answer, body)
            whole = assembler.body() if answer.streamed else as_object(parse(answer.text))
            if whole is None:
                message = f"The stream from {self._transport.host} ended before its reply did."
                raise RetryableError(message=message, maybe_billed=True)
            return self._read(whole, answer, body, request)
        except FieldRefused as refusal:
            if refusal.rename_to in request.adjustments:
                refusal.rename_to = None  # It has been refused under both names.
            raise

    async def poll(self, request: ModelRequest, remote_id: str) -> Reply | Pending:
        """Unless an error says `job_ended`, the request lives on and can be polled again."""
        try:
            answer = await self._ask("GET", self._job_path(remote_id), POLL_SECONDS)
        except BadRequest as too_large:
            too_large.job_ended = True
            raise
        if answer.succeeded:
            return self._read(as_object(parse(answer.text)), answer, self._write(request), request)
        if answer.status in (400, 404, 405, 410):
            words = self._quote(error_parsing.from_text(answer.text, answer.status), answer)
            message = f"The background request is gone. {words}"
            raise RetryableError(message=message, job_ended=True, maybe_billed=True)
        raise self._rejection(answer, {})

    async def cancel(self, remote_id: str) -> None:
        if self._preset.cancels:
            with suppress(ModelError):
                await self._ask("POST", f"{self._job_path(remote_id)}/cancel", QUICK_SECONDS)

    async def list_models(self) -> list[str]:
        api = self._preset.models_api
        lister = ADAPTERS[api](self._preset) if api else self._adapter
        seconds = min(self._timeout, QUICK_SECONDS)
        answer = await self._transport.exchange(
            Exchange("GET", lister.models_path, lister.headers(self._key), seconds)
        )
        if not answer.succeeded:
            raise self._rejection(answer, {})
        listing = parse(answer.text)
        models = as_object(listing).get("data", listing)
        if not isinstance(models, list):
            host = self._transport.host
            raise BadRequest(message=f"{host} gave no list of models. Check the base URL.")
        return sorted({as_text(model.get("id")) for model in as_objects(models)} - {""})

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _ask(self, method: str, path: str, seconds: float) -> Answer:
        seconds = min(self._timeout, seconds)
        return await self._transport.exchange(Exchange(method, path, self._headers, seconds))

    def _job_path(self, remote_id: str) -> str:
        return f"{self._adapter.path}/{quote(remote_id, safe='')}"

    def _write(self, request: ModelRequest) -> Json:
        request = replace(request, tools=[portable(tool) for tool in request.tools])
        return adjusted(self._adapter.write(request), request.adjustments)

    def _read(
        self, body: Json, answer: Answer, sent: Json, request: ModelRequest
    ) -> Reply | Pending:
        try:
            reply = self._adapter.read(body, request)
        except ParsedError as parsed:
            error = classify(parsed, self._quote(parsed, answer), answer.headers, sent)
            error.usage = parsed.usage
            error.maybe_billed = parsed.usage is None
            error.job_ended = body.get("status") in ("failed", "cancelled") or "output" in body
            raise error from None
        if reply is None:
            words = self._quote(error_parsing.from_text(answer.text, None), answer)
            raise RetryableError(message=f"The reply could not be read. {words}", maybe_billed=True)
        if isinstance(reply, Pending):
            return reply
        reply.streamed = answer.streamed
        if reply.usage and OUTPUT_CAPS & sent.keys():
            # llama.cpp calls a reply completed even when the cap ended it.
            reply.cut_off |= reply.usage.output_tokens >= request.max_output_tokens
        return reply

    def _rejection(self, answer: Answer, sent: Json) -> ModelError:
        parsed = self._adapter.read_error(answer.text, answer.status)
        if location := answer.headers.get("location"):
            parsed.words = f"Moved to {location}"
        error = classify(parsed, self._quote(parsed, answer), answer.headers, sent)
        error.maybe_billed = answer.status in GATEWAY_TIMEOUTS
        return error

    def _quote(self, parsed: ParsedError, answer: Answer) -> str:
        """The provider's words as one short, printable line without the key."""
        words = self._printable(parsed.words or ", ".join(sorted(parsed.labels)))
        if len(words) > MAX_QUOTED:
            words = f"{words[:MAX_QUOTED]}..."
        if not words.endswith((".", "!", "?")):
            words = f"{words or 'no reason given'}."
        named = answer.headers.get("x-request-id") or answer.headers.get("request-id", "")
        request_id = self._printable(named)[:100]
        source = f"HTTP {answer.status}" + (f", request {request_id}" if request_id else "")
        return f"{self._transport.host} said ({source}): {words}"

    def _printable(self, text: str) -> str:
        if self._key:
            # A placeholder such as "x" is also a part of ordinary words.
            edge = r"\b" if len(self._key) < 8 and self._key.isalnum() else ""
            text = re.sub(edge + re.escape(self._key) + edge, "[key]", text)
        return one_line("".join(c if c.isprintable() else " " for c in text))


def _take_event(assembler: Assembler, request: ModelRequest, data: str) -> bool:
    if data == "[DONE]":
        return True
    if not isinstance(event := parse(data), dict):
        if data.startswith("{"):
            # To skip it would leave a hole in the reply.
            raise RetryableError(
                message="A part of the stream could not be read.", maybe_billed=True
            )
        return False
    for delta in assembler.add(event):
        if delta.text:
            request.on_delta(delta)
    return assembler.is_finished

"""A loopback server that stands in for OSV, a search engine or a web site."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.support.repos import as_bytes


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(
            method=self.command, path=self.path, headers=self.headers, body=json.loads(raw or "{}")
        )
        self.server.requests.append(request)
        status, body, *headers = self.server.answer(request)
        data = as_bytes(body if isinstance(body, str | bytes) else json.dumps(body))
        with suppress(ConnectionError):  # Clients are killed on purpose.
            self.send_response(status)
            for name, value in dict(*headers, **{"Content-Length": len(data)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    do_POST = do_PUT = do_PATCH = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    """Set the server's `answer` to give (status, text or JSON, headers if any) for a request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def service():
    with serving() as server:
        yield server

"""One HTTP exchange with a provider, bounded in time and size."""

import asyncio
import json
import ssl
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

import httpx
from pydantic_core import PydanticSerializationError, to_json

from runs.engine.http_body import ACCEPT_GZIP, TooLarge, read_body, read_chunks
from runs.engine.llm.errors import BadRequest, FatalError, RetryableError
from runs.engine.llm.events import read_events
from runs.engine.llm.messages import Json
from runs.loopback import LOOPBACK

MAX_REPLY_BYTES = 16_000_000
# A stream wraps each token in some hundreds of bytes.
MAX_STREAM_BYTES = 128_000_000
CONNECT_SECONDS = 15
# A stream is read to its end so that its connection can serve again, which is worth little delay.
DRAIN_SECONDS = 1
# Many servers close an idle connection at five seconds, and a request sent just then is lost.
LIMITS = httpx.Limits(keepalive_expiry=4)
NO_CONNECTION = "Could not connect to"


@dataclass(frozen=True)
class Exchange:
    method: str
    path: str
    headers: Mapping[str, str]
    seconds: float
    body: Json | None = None
    # How long the server may send nothing at all.
    idle_seconds: float | None = None
    # Given the data of each event, if the answer is a stream. It returns True after the last.
    on_event: Callable[[str], bool] | None = None


@dataclass(frozen=True)
class Answer:
    status: int
    headers: httpx.Headers
    text: str = ""
    streamed: bool = False

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300


@cache
def shared_ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Transport:
    """Lends each exchange a client of its own: one httpx pool is quadratic in its connections."""

    def __init__(self, base_url: str) -> None:
        self.host = urlsplit(base_url).netloc
        self._base_url = base_url
        self._clients: list[httpx.AsyncClient] = []
        self._idle: list[httpx.AsyncClient] = []

    async def exchange(self, exchange: Exchange) -> Answer:
        if not all(value.isascii() and value.isprintable() for value in exchange.headers.values()):
            raise FatalError(
                message="The API key holds characters that no key has. Paste it again."
            )
        client = self._idle.pop() if self._idle else self._new_client()
        try:
            async with asyncio.timeout(exchange.seconds):
                return await self._exchange(client, exchange)
        except TimeoutError:
            message = f"{self.host} did not answer within {exchange.seconds:g} seconds."
            raise RetryableError(message=message, maybe_billed=True) from None
        except httpx.ReadTimeout:
            message = f"{self.host} was silent for {exchange.idle_seconds:g} seconds."
            raise RetryableError(message=message, maybe_billed=True) from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise self._unreachable(error) from None
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
            raise FatalError(message="The base URL is not a usable address. Correct it.") from None
        except (httpx.HTTPError, OSError) as error:
            # The error's text is left out: it can quote the bytes that were exchanged.
            message = f"The connection to {self.host} broke ({type(error).__name__})."
            raise RetryableError(message=message, maybe_billed=True) from None
        finally:
            self._idle.append(client)

    async def aclose(self) -> None:
        clients, self._clients, self._idle = self._clients, [], []
        for client in clients:
            await client.aclose()

    async def _exchange(self, client: httpx.AsyncClient, exchange: Exchange) -> Answer:
        async with client.stream(
            exchange.method,
            self._base_url + exchange.path,
            content=_encode(exchange.body) if exchange.body else None,
            headers=exchange.headers,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS, read=exchange.idle_seconds),
        ) as response:
            is_stream = "text/event-stream" in response.headers.get("content-type", "").lower()
            on_event = exchange.on_event if is_stream and response.is_success else None
            limit = MAX_STREAM_BYTES if on_event else MAX_REPLY_BYTES
            try:
                if on_event:
                    await _follow(read_events(read_chunks(response, limit)), on_event)
                    return Answer(response.status_code, response.headers, streamed=True)
                data = await read_body(response, limit)
            except TooLarge:
                raise BadRequest(
                    message=f"The reply from {self.host} is larger than the limit of "
                    f"{limit // 1_000_000} MB.",
                    maybe_billed=True,
                ) from None
        return Answer(response.status_code, response.headers, data.decode("utf-8-sig", "replace"))

    def _new_client(self) -> httpx.AsyncClient:
        headers = {"Content-Type": "application/json", "User-Agent": "swarmweb", **ACCEPT_GZIP}
        try:
            client = httpx.AsyncClient(
                headers=headers,
                verify=shared_ssl_context(),
                limits=LIMITS,
                # A proxy could not reach a server on this machine, and should not see its prompts.
                trust_env=urlsplit(self._base_url).hostname not in LOOPBACK,
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise FatalError(
                message=f"The proxy or certificate settings cannot be used ({type(error).__name__})"
                ". Check HTTPS_PROXY and ALL_PROXY (http or https only) and SSL_CERT_FILE."
            ) from None
        self._clients.append(client)
        return client

    def _unreachable(self, error: httpx.TransportError) -> FatalError | RetryableError:
        message = f"{NO_CONNECTION} {self.host}: {str(error) or 'timed out'}."
        if "CERTIFICATE_VERIFY_FAILED" in message:
            return FatalError(message=f"{message} For a private authority, set SSL_CERT_FILE.")
        return RetryableError(
            message=f"{message} Check the base URL, and that the server is running."
        )


def _encode(body: Json) -> bytes:
    try:
        return to_json(body)
    except PydanticSerializationError:
        # Half of a surrogate pair, which only the slower encoder can replace.
        return json.dumps(body, ensure_ascii=False).encode(errors="replace")


async def _follow(events: AsyncGenerator[str], on_event: Callable[[str], bool]) -> None:
    async with aclosing(events):
        async for data in events:
            if on_event(data):
                break
        with suppress(httpx.HTTPError, OSError, TooLarge):  # A TimeoutError is an OSError.
            async with asyncio.timeout(DRAIN_SECONDS):
                async for _ in events:
                    pass

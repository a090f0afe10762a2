"""Fetches a page from the public internet, and from nowhere else."""

import asyncio
import ipaddress
import socket

import httpx
import webencodings

from runs.engine.http_body import ACCEPT_GZIP, TooLarge, read_body
from runs.engine.tools.base import ToolError

MAX_PAGE_BYTES = 5_000_000
MAX_REDIRECTS = 5
PAGE_SECONDS = 30
# IPv6 ranges that carry an IPv4 address, which may be a private one.
TUNNELS = [
    ipaddress.ip_network(net) for net in ("::/96", "::ffff:0:0/96", "64:ff9b::/96", "2002::/16")
]


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in TUNNELS)


class PublicOnly(httpx.AsyncHTTPTransport):
    """Connects to the very address that it checked, so a name cannot change its answer between."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        host = request.url.raw_host.decode()
        addresses = await resolve(host)
        if not all(map(is_public, addresses)):
            raise ToolError(f"{host} is not a public address.")
        pinned = httpx.Request(
            "GET",
            request.url.copy_with(host=addresses[0]),
            headers=request.headers,
            extensions={**request.extensions, "sni_hostname": host},
        )
        return await super().handle_async_request(pinned)


async def fetch_text(url: str) -> str:
    if not url.lower().startswith(("http://", "https://")):
        raise ToolError("Give a URL that starts with http:// or https://.")
    try:
        async with asyncio.timeout(PAGE_SECONDS):
            kind, text = await _download(url)
    except TimeoutError:
        raise ToolError(f"{url} took over the limit of {PAGE_SECONDS} s.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        raise ToolError(f"Cannot fetch {url}: {error or type(error).__name__}") from None
    return await asyncio.to_thread(_readable, text) if "html" in kind else text


async def _download(url: str) -> tuple[str, str]:
    # No connection is kept: two names at one address must each show their own certificate.
    transport = PublicOnly(limits=httpx.Limits(max_keepalive_connections=0))
    async with httpx.AsyncClient(transport=transport, timeout=PAGE_SECONDS) as client:
        for _ in range(MAX_REDIRECTS + 1):
            async with client.stream("GET", url, headers=ACCEPT_GZIP) as response:
                if not response.next_request:
                    return await _body(response)
                url = str(response.next_request.url)
    raise ToolError(f"It redirects more than {MAX_REDIRECTS} times.")


async def _body(response: httpx.Response) -> tuple[str, str]:
    kind = response.headers.get("content-type", "text/plain").lower()
    if not response.is_success:
        raise ToolError(f"{response.url} answered {response.status_code}.")
    if not any(word in kind for word in ("text/", "html", "json", "xml")):
        raise ToolError(f"{response.url} is {kind}, and only text can be read.")
    try:
        body = await read_body(response, MAX_PAGE_BYTES)
    except TooLarge:
        limit = f"{MAX_PAGE_BYTES:,} bytes"
        raise ToolError(f"{response.url} is over a page's limit of {limit}.") from None
    return kind, webencodings.decode(body, _encoding_of(response))[0]


def _encoding_of(response: httpx.Response) -> object:
    """Only the web's own: Python also has codecs that decompress."""
    return webencodings.lookup(response.charset_encoding or "") or webencodings.UTF8


def _readable(html: str) -> str:
    # Slow to import, and few runs read pages.
    import trafilatura

    if not (text := trafilatura.extract(html, favor_recall=True)):
        raise ToolError("The page has no text that can be read without running its scripts.")
    return str(text)

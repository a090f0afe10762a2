"""Reads a response up to a limit. httpx would inflate a whole chunk before we could measure it."""

import zlib
from collections.abc import AsyncIterator

import httpx

# Every request names this, since httpx would also offer whatever else is installed.
ACCEPT_GZIP = {"Accept-Encoding": "gzip"}
GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class TooLarge(Exception):
    pass


async def read_body(response: httpx.Response, limit: int) -> bytes:
    return b"".join([chunk async for chunk in read_chunks(response, limit)])


async def read_chunks(response: httpx.Response, limit: int) -> AsyncIterator[bytes]:
    """The body of a streamed response. The limit holds both before and after inflating."""
    encoding = response.headers.get("content-encoding", "").lower()
    is_packed = "gzip" in encoding or "deflate" in encoding
    inflater, received, inflated = zlib.decompressobj(GZIP_OR_ZLIB), 0, 0
    async for raw in response.aiter_raw():
        try:
            chunk = inflater.decompress(raw, limit + 1 - inflated) if is_packed else raw
        except zlib.error as error:
            raise httpx.DecodingError(str(error)) from None
        received, inflated = received + len(raw), inflated + len(chunk)
        if max(received, inflated) > limit:
            raise TooLarge
        yield chunk

"""Reads a response up to a limit. httpx would inflate a whole chunk before we could measure it."""

import zlib

import httpx

# Every request names this, since httpx would also offer whatever else is installed.
ACCEPT_GZIP = {"Accept-Encoding": "gzip"}
GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class TooLarge(Exception):
    pass


async def read_body(response: httpx.Response, limit: int) -> bytes:
    """The body of a streamed response. The limit holds both before and after inflating."""
    encoding = response.headers.get("content-encoding", "").lower()
    is_packed = "gzip" in encoding or "deflate" in encoding
    inflater, body, received = zlib.decompressobj(GZIP_OR_ZLIB), bytearray(), 0
    async for chunk in response.aiter_raw():
        received += len(chunk)
        try:
            body += inflater.decompress(chunk, limit + 1 - len(body)) if is_packed else chunk
        except zlib.error as error:
            raise httpx.DecodingError(str(error)) from None
        if max(received, len(body)) > limit:
            raise TooLarge
    return bytes(body)

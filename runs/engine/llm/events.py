"""Server-sent events. Only their data is read, since every API names an event's type there too."""

from codecs import BOM_UTF8
from collections.abc import AsyncGenerator, AsyncIterator


async def read_events(chunks: AsyncIterator[bytes]) -> AsyncGenerator[str]:
    data: list[bytes] = []
    async for line in _lines(chunks):
        if line.startswith(b"data:"):
            data.append(line.removeprefix(b"data:").strip())
        elif data and not line:
            yield b"\n".join(data).decode(errors="replace")
            data = []
    if data:
        yield b"\n".join(data).decode(errors="replace")


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """httpx's own reader also splits at U+2028, which JSON may hold as it is."""
    unfinished: list[bytes] = []
    async for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield b"".join([*unfinished, end]).removeprefix(BOM_UTF8).removesuffix(b"\r")
            unfinished = []
        unfinished.append(rest)
    yield b"".join(unfinished)

"""Gives a swarm's session its index, without keeping a large source's orchestrator waiting."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from runs.engine.agent.limiter import Halted
from runs.engine.agent.session import Session
from runs.execution.db_writer import DbWriter
from runs.sources.blob_cache import Key
from runs.sources.indexing import Indexing, store_parsed

# Up to this size the index is awaited however busy the machine is, so the map always has imports.
MOST_AWAITED_BYTES = 3_000_000


@asynccontextmanager
async def indexing_for(session: Session, writer: DbWriter) -> AsyncIterator[None]:
    """Inside the block the index is there, or `session.indexed` waits for it."""
    indexing = await writer.do(partial(Indexing, session.workspace))

    def checkpoint() -> None:
        if session.limiter.halt:
            raise Halted

    async def build() -> dict[Key, bytes]:
        parsed = await asyncio.to_thread(indexing.parse, checkpoint)
        session.index = await asyncio.to_thread(indexing.build, parsed)
        return parsed

    session.indexing = task = asyncio.create_task(build())
    try:
        if indexing.unparsed_bytes <= MOST_AWAITED_BYTES:
            await session.indexed()
        yield
    finally:
        # Last, so that no call waits for it.
        [parsed] = await asyncio.gather(task, return_exceptions=True)
        if isinstance(parsed, dict):
            await writer.do(partial(store_parsed, parsed))

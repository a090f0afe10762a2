"""A run's records in memory, written through to a store."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Iterable, Sequence
from typing import Protocol, TypeVar, cast
from uuid import UUID

from runs.engine.agent.records import Progress, Record

R = TypeVar("R", bound=Record)


class Store(Protocol):
    def commit(self, records: Sequence[Record]) -> Awaitable[None]:
        """Write the records as they are at this moment, all or none."""


class Ledger:
    """Whatever is saved between two awaits commits together, and commits keep their order.

    So the store always holds a state that the run really passed through. Before acting on the
    outside world, wait for `committed()`.
    """

    def __init__(self, store: Store, records: Iterable[Record]) -> None:
        self._store = store
        self._records: dict[type[Record], dict[UUID, Record]] = defaultdict(dict)
        self._indexes: dict[tuple[type[Record], str, object], list[Record]] = defaultdict(list)
        self._last_number = 0
        self._unsaved: dict[UUID, Record] = {}
        self._newest_commit: asyncio.Task[None] | None = None
        for record in records:
            self._remember(record)
        self.progress = self.all(Progress)[0]

    def all(self, kind: type[R]) -> list[R]:
        return cast(list[R], list(self._records[kind].values()))

    def get(self, kind: type[R], id: UUID) -> R:
        return cast(R, self._records[kind][id])

    def find(self, kind: type[R], **where: object) -> list[R]:
        """The records with this value in one of their `indexed` fields, oldest first."""
        [(name, value)] = where.items()
        assert name in kind.indexed
        return cast(list[R], list(self._indexes.get((kind, name, value), ())))

    def save(self, *records: Record) -> None:
        """Add these records, or note that they changed."""
        if records and not self._unsaved:
            self._newest_commit = asyncio.create_task(self._commit(after=self._newest_commit))
        for record in records:
            if record.id not in self._records[type(record)]:
                record.number = self._last_number + 1
                self._remember(record)
            self._unsaved[record.id] = record

    async def committed(self) -> None:
        """Wait until all that was saved so far is in the store."""
        if self._newest_commit:
            await asyncio.shield(self._newest_commit)

    def notice(self, text: str) -> None:
        """Tell the user something about this run, once."""
        if text not in self.progress.notices:
            self.progress.notices.append(text)
            self.save(self.progress)

    def enter_stage(self, stage: str) -> None:
        self.progress.stage = stage
        self.save(self.progress)

    def _remember(self, record: Record) -> None:
        self._last_number = max(self._last_number, record.number)
        self._records[type(record)][record.id] = record
        for name in record.indexed:
            self._indexes[type(record), name, getattr(record, name)].append(record)

    async def _commit(self, after: asyncio.Task[None] | None) -> None:
        # What is saved while the previous commit is being written joins this one.
        if after:
            await after
        batch, self._unsaved = list(self._unsaved.values()), {}
        await self._store.commit(batch)

"""Long work on the database is done in short transactions, so that others can write between."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from django.db import connection, transaction

T = TypeVar("T")
BATCH_ROWS = 250
# A writer that waits for SQLite's lock tries again only every tenth of a second, so it would miss
# the moment between two batches.
TURN_SECONDS, GAP_SECONDS = 0.4, 0.11

# Opens one transaction, and tells the run's page what it is for. It raises if the work must stop.
Atomic = Callable[[str], AbstractContextManager[None]]


def in_batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH_ROWS] for start in range(0, len(items), BATCH_ROWS))


class TurnTaking:
    """Opens a long series of transactions, and leaves gaps in it for other writers."""

    def __init__(self) -> None:
        self._held_for = 0.0

    @contextmanager
    def atomic(self) -> Iterator[None]:
        if self._held_for > TURN_SECONDS and connection.vendor == "sqlite":
            self._held_for = 0
            time.sleep(0 if connection.in_atomic_block else GAP_SECONDS)
        with transaction.atomic():
            started = time.monotonic()
            yield
        self._held_for += time.monotonic() - started

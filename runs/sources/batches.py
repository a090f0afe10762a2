"""Long work on the database is done in short transactions, so that others can write between."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

from django.db import connection

T = TypeVar("T")
BATCH_ROWS = 250

# Opens one transaction, and tells the run's page what it is for. It raises if the work must stop.
Atomic = Callable[[str], AbstractContextManager[None]]


def in_batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH_ROWS] for start in range(0, len(items), BATCH_ROWS))


def in_paced_batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Rests as long as each took. SQLite has no queue, so a busy writer would starve the others."""
    for batch in in_batches(items):
        began = time.monotonic()
        yield batch
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(time.monotonic() - began)

"""Long work on the database is done in short transactions, so that others can write between."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

T = TypeVar("T")
BATCH_ROWS = 250

# Opens one transaction, and tells the run's page what it is for. It raises if the work must stop.
Atomic = Callable[[str], AbstractContextManager[None]]


def in_batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH_ROWS] for start in range(0, len(items), BATCH_ROWS))

"""Keeps what was derived from a blob until the blob is freed, so that it is derived only once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db import transaction
from django.db.models import Manager

from runs.models import Blob
from runs.sources.batches import in_batches
from runs.sources.snapshots import known_blobs

T = TypeVar("T")
# A blob's hash, and what it was read as.
Key = tuple[str, str]


@dataclass(frozen=True)
class BlobCache(Generic[T]):
    """Over a table with a row for each blob, way of reading it, and version of the reader."""

    rows: Manager[Any]
    read_as_column: str
    value_column: str
    pack: Callable[[T], Any]
    unpack: Callable[[Any], T]

    def look_up(self, keys: Iterable[Key], version: int) -> dict[Key, T]:
        columns = ("blob", self.read_as_column, self.value_column)
        current = self.rows.filter(version=version).values_list(*columns)
        return {
            (hash, read_as): self.unpack(value)
            for batch in in_batches(sorted({hash for hash, _ in keys}))
            for hash, read_as, value in current.filter(blob__in=batch)
        }

    def store(self, values: Mapping[Key, T], version: int) -> None:
        """Only stored blobs are remembered."""
        for keys in in_batches(sorted(values)):
            rows = [self._row(key, values[key], version) for key in keys]
            with transaction.atomic():
                # Under a lock, because deleting a run may be freeing some.
                held = known_blobs(Blob.objects.select_for_update(), [hash for hash, _ in keys])
                kept = [row for row in rows if row.blob_id in held]
                self.rows.bulk_create(kept, ignore_conflicts=True)

    def _row(self, key: Key, value: T, version: int) -> Any:
        hash, read_as = key
        columns = {self.read_as_column: read_as, self.value_column: self.pack(value)}
        return self.rows.model(blob_id=hash, version=version, **columns)

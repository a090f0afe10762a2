"""Stores a source's text once, for every run that has it."""

import json
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import sha256

from django.db import transaction

from runs.engine.code.workspace import Workspace
from runs.models import Blob, File, Snapshot, Source

# Small transactions, so that other runs can write in between.
BATCH_BYTES = 4_000_000
BATCH_FILES = 400


def store_snapshot(source: Source, workspace: Workspace, commit: str) -> Snapshot:
    hashes = {path: blob_hash(workspace.data(path)) for path in workspace.paths}
    digest = blob_hash(json.dumps(hashes).encode())
    if same := source.snapshots.filter(digest=digest, commit=commit).first():
        return same

    snapshot = source.snapshots.create(commit=commit)
    with ThreadPoolExecutor() as threads:
        for paths in _batches(workspace):
            contents = {hashes[path]: workspace.data(path) for path in paths}
            for known in Blob.objects.filter(hash__in=contents).values_list("hash", flat=True):
                del contents[known]
            packed = threads.map(partial(zlib.compress, level=3), contents.values())
            blobs = [Blob(hash, data) for hash, data in zip(contents, packed, strict=True)]
            files = [
                File(snapshot=snapshot, path=p, blob_id=hashes[p], lines=workspace.line_count(p))
                for p in paths
            ]
            with transaction.atomic():
                Blob.objects.bulk_create(blobs, ignore_conflicts=True)
                File.objects.bulk_create(files)
    snapshot.digest = digest
    snapshot.save(update_fields=["digest"])
    return snapshot


def load_workspace(snapshot: Snapshot, paths: Iterable[str] | None = None) -> Workspace:
    """The snapshot's files, or only some of them."""
    files = snapshot.files.all() if paths is None else snapshot.files.filter(path__in=set(paths))
    rows = files.values_list("path", "blob__data").iterator(chunk_size=BATCH_FILES)
    return Workspace({path: zlib.decompress(data) for path, data in rows})


def blob_hash(data: bytes) -> str:
    return sha256(data).hexdigest()


def _batches(workspace: Workspace) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for path in workspace.paths:
        batch.append(path)
        size += len(workspace.data(path))
        if size >= BATCH_BYTES or len(batch) == BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

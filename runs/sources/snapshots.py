"""Stores a source's text once, for every run that has it."""

import json
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

from django.db.models import Exists, OuterRef, QuerySet

from runs.engine.code.workspace import Workspace
from runs.models import Blob, File, Run, Snapshot
from runs.sources.batches import Atomic, TurnTaking, in_batches
from runs.sources.disk_room import DiskRoom

# Small transactions, so that other runs can write in between.
BATCH_BYTES = 4_000_000
BATCH_FILES = 400


def store_snapshot(run: Run, workspace: Workspace, commit: str, atomic: Atomic) -> None:
    """Give the run its snapshot. It holds that from the start, so no deletion takes it away."""
    hashes = {path: blob_hash(workspace.data(path)) for path in workspace.paths}
    digest = blob_hash(json.dumps(hashes).encode())
    with atomic("storing the source"):
        run.source.lock()
        same = run.source.snapshots.filter(digest=digest, commit=commit).first()
        run.snapshot = snapshot = same or run.source.snapshots.create(commit=commit)
        run.save(update_fields=["snapshot"])
    if same:
        return
    stored, room = 0, DiskRoom()
    with ThreadPoolExecutor() as threads:
        for paths in _batches(workspace):
            contents = {hashes[path]: workspace.data(path) for path in paths}
            new = contents.keys() - known_blobs(Blob.objects.all(), contents)
            packed = dict(zip(new, threads.map(_pack, map(contents.__getitem__, new)), strict=True))
            files = [
                File(snapshot=snapshot, path=p, blob_id=hashes[p], lines=workspace.line_count(p))
                for p in paths
            ]
            room.take(len(files), sum(map(len, packed.values())))
            with atomic(f"stored {stored:,} of {len(hashes):,} files"):
                # Asked again under a lock: deleting a run may have freed some since.
                absent = sorted(
                    contents.keys() - known_blobs(Blob.objects.select_for_update(), contents)
                )
                blobs = [Blob(hash, packed.get(hash) or _pack(contents[hash])) for hash in absent]
                Blob.objects.bulk_create(blobs, ignore_conflicts=True)
                File.objects.bulk_create(files)
            stored += len(paths)
    with atomic("storing the source"):
        snapshot.digest = digest
        snapshot.save(update_fields=["digest"])


def free_snapshot(snapshot: Snapshot) -> None:
    """Unless a run has it, delete it and the blobs that it alone used. Call in a transaction."""
    snapshot.source.lock()
    if not snapshot.runs.exists():
        snapshot.delete()
        free_blobs()


def free_blobs() -> None:
    """Delete those that no snapshot has."""
    unused = Blob.objects.filter(~Exists(File.objects.filter(blob=OuterRef("pk"))))
    turns = TurnTaking()
    for hashes in in_batches(list(unused.values_list("hash", flat=True))):
        with turns.atomic():
            # One that is locked is being taken into another snapshot.
            held = known_blobs(unused.select_for_update(skip_locked=True), hashes)
            unused.filter(hash__in=held).only("hash").delete()


def load_workspace(snapshot: Snapshot | None, paths: Iterable[str] | None = None) -> Workspace:
    """The snapshot's files, or only some of them. A run that was never prepared has none."""
    if snapshot is None:
        return Workspace({})
    files = snapshot.files.all() if paths is None else snapshot.files.filter(path__in=set(paths))
    rows = files.values_list("path", "blob__data").iterator(chunk_size=BATCH_FILES)
    return Workspace({path: zlib.decompress(data) for path, data in rows})


def unchanged_paths(files: QuerySet[File], workspace: Workspace) -> set[str]:
    """Those of an earlier snapshot's files that the workspace has as they were."""
    hashes = files.values_list("path", "blob_id")
    return {
        path
        for path, was in hashes
        if path in workspace and blob_hash(workspace.saved_data(path)) == was
    }


def blob_hash(data: bytes) -> str:
    return sha256(data).hexdigest()


def known_blobs(blobs: QuerySet[Blob], hashes: Iterable[str]) -> set[str]:
    return set(blobs.filter(hash__in=hashes).order_by("hash").values_list("hash", flat=True))


def _pack(data: bytes) -> bytes:
    return zlib.compress(data, level=3)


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

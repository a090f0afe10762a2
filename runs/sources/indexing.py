"""Keeps what was parsed from each blob, so that a file is parsed once for all runs."""

import threading
from collections.abc import Container, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait

from runs.engine.code.git import Checkpoint
from runs.engine.code.index.graph import CodeIndex
from runs.engine.code.index.parsing import indexable, parse
from runs.engine.code.index.records import VERSION, FileIndex
from runs.engine.code.workspace import Workspace
from runs.models import BlobIndex
from runs.options import OFFLINE, RunOptions
from runs.sources.blob_cache import BlobCache, Key
from runs.sources.snapshots import blob_hash

WAIT_SECONDS = 0.1

_cache = BlobCache[bytes](BlobIndex.objects, "language", "data", bytes, bytes)
# What this process is parsing ahead. By blob, since redaction leaves most files as they were.
_ahead: dict[Future[dict[Key, bytes]], set[Key]] = {}


class Indexing:
    """The steps to an index, for a caller who parses away from its database thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._keys = {
            path: (blob_hash(workspace.data(path)), language)
            for path, language in indexable(workspace).items()
        }
        self._known = _cache.look_up(self._keys.values(), VERSION)
        self.missing = {key: path for path, key in self._keys.items() if key not in self._known}
        self.unparsed_bytes = sum(len(workspace.data(path)) for path in self.missing.values())

    def parse(self, checkpoint: Checkpoint) -> dict[Key, bytes]:
        """The slow step, which does not use the database. It takes what was parsed ahead."""
        found: dict[Key, bytes] = {}
        for begun, keys in _ahead.copy().items():
            wanted = keys & self.missing.keys()
            # Another run's source is not worth waiting for if it only shares a few files.
            if 2 * len(wanted) > len(keys):
                while not wait([begun], WAIT_SECONDS).done:
                    checkpoint()
                if not begun.exception():
                    found |= {key: data for key, data in begun.result().items() if key in wanted}
        return found | self.parse_only(self.missing.keys() - found.keys(), checkpoint)

    def parse_only(self, keys: Container[Key], checkpoint: Checkpoint) -> dict[Key, bytes]:
        paths = [path for key, path in self.missing.items() if key in keys]
        parsed = parse(self._workspace, paths, checkpoint)
        return {self._keys[path]: data for path, data in parsed.items()}

    def build(self, parsed: dict[Key, bytes]) -> CodeIndex:
        found = self._known | parsed
        files = {p: FileIndex.decode(found[key]) for p, key in self._keys.items() if key in found}
        return CodeIndex(self._workspace, files)


class ParsingAhead:
    """Lets other cores parse a source while this one searches it for secrets and stores it."""

    def __init__(self) -> None:
        self._begun: Future[dict[Key, bytes]] | None = None
        self._closed = threading.Event()

    def begin(self, options: RunOptions, workspace: Workspace) -> None:
        """Until this is closed, whoever indexes the same files in this process gets the results."""
        if options.kind == "swarm" and options.provider != OFFLINE and not self._begun:
            indexing, thread = Indexing(workspace), ThreadPoolExecutor(1)
            self._begun = thread.submit(indexing.parse_only, indexing.missing, self._checkpoint)
            _ahead[self._begun] = set(indexing.missing)
            thread.shutdown(wait=False)

    def close(self) -> None:
        self._closed.set()
        if self._begun:
            del _ahead[self._begun]

    def _checkpoint(self) -> None:
        if self._closed.is_set():
            raise CancelledError


def load_index(workspace: Workspace, checkpoint: Checkpoint = lambda: None) -> CodeIndex:
    """It may take long: call it outside any transaction. Only stored blobs are remembered."""
    indexing = Indexing(workspace)
    store_parsed(parsed := indexing.parse(checkpoint))
    return indexing.build(parsed)


def store_parsed(encoded: Mapping[Key, bytes]) -> None:
    _cache.store(encoded, VERSION)

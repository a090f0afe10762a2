"""Keeps what was parsed from each blob, so that a file is parsed once for all runs."""

import zlib
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from weakref import WeakKeyDictionary

from runs.engine.code.git import Checkpoint
from runs.engine.code.index.graph import CodeIndex
from runs.engine.code.index.parsing import indexable, parse
from runs.engine.code.index.records import VERSION, FileIndex
from runs.engine.code.workspace import Workspace
from runs.models import BlobIndex
from runs.sources.blob_cache import BlobCache, Key
from runs.sources.snapshots import blob_hash

# More would keep a run that is stopped at once from leaving.
MOST_BYTES_AHEAD = 20_000_000

_cache = BlobCache[bytes](
    BlobIndex.objects, "language", "data", partial(zlib.compress, level=1), zlib.decompress
)
_ahead: WeakKeyDictionary[Workspace, Future[dict[Key, bytes]]] = WeakKeyDictionary()


class Indexing:
    """The steps to an index, for a caller who parses away from its database thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._keys = {
            path: (blob_hash(workspace.data(path)), language)
            for path, language in indexable(workspace).items()
        }
        self._known = _cache.look_up(self._keys.values(), VERSION)
        self._missing = {key: path for path, key in self._keys.items() if key not in self._known}
        self.unparsed_bytes = sum(len(workspace.data(path)) for path in self._missing.values())

    def parse(self, checkpoint: Checkpoint) -> dict[Key, bytes]:
        """The slow step, which does not use the database."""
        if begun := _ahead.pop(self._workspace, None):
            return begun.result()
        return self._parse(checkpoint)

    def parse_ahead(self) -> None:
        """Begin now, for whoever next indexes this workspace in this process."""
        if self.unparsed_bytes <= MOST_BYTES_AHEAD:
            thread = ThreadPoolExecutor(1)
            _ahead[self._workspace] = thread.submit(self._parse, lambda: None)
            thread.shutdown(wait=False)

    def _parse(self, checkpoint: Checkpoint) -> dict[Key, bytes]:
        parsed = parse(self._workspace, list(self._missing.values()), checkpoint)
        return {self._keys[path]: data for path, data in parsed.items()}

    def build(self, parsed: dict[Key, bytes]) -> CodeIndex:
        found = self._known | parsed
        files = {p: FileIndex.decode(found[key]) for p, key in self._keys.items() if key in found}
        return CodeIndex(self._workspace, files)


def load_index(workspace: Workspace, checkpoint: Checkpoint = lambda: None) -> CodeIndex:
    """It may take long: call it outside any transaction. Only stored blobs are remembered."""
    indexing = Indexing(workspace)
    store_parsed(parsed := indexing.parse(checkpoint))
    return indexing.build(parsed)


def store_parsed(encoded: Mapping[Key, bytes]) -> None:
    _cache.store(encoded, VERSION)

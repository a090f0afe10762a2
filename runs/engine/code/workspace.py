"""A source's files in memory. Tools see this and never the disk."""

import re
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from io import BytesIO
from itertools import accumulate

from runs.engine.code.lines import normalise, split_lines
from runs.engine.code.paths import UNPRINTABLE, parents, starting_with, stays_inside, tidy
from runs.engine.code.spans import Span
from runs.errors import InputError

CACHED_FILES = 64
# Git refuses these on every system, because Windows reads them as .git.
LIKE_GIT = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[. ]*(?:$|[/\\:])", re.IGNORECASE)
MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 1000


class Workspace:
    hides_secrets = False

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = dict(files)
        self._normal: dict[str, bytes] = {}
        self._line_counts: dict[str, int] = {}
        self._line_starts: dict[str, array[int]] = {}
        # Keyed by content, so a write cannot leave it stale.
        self._lines = lru_cache(CACHED_FILES)(split_lines)
        self.version = 0
        self.written: set[str] = set()
        self._reserved: set[str] = set()
        self._reserved_folders: set[str] = set()
        self._index()

    def _index(self) -> None:
        self.paths = sorted(self._files)
        self.folders = {folder for path in self.paths for folder in parents(path)}
        by_name = defaultdict(list)
        for path in (*self.paths, *self.folders):
            by_name[_last_name(path)].append(path)
        self._by_name = dict(by_name)

    def __contains__(self, path: object) -> bool:
        return path in self._files

    def data(self, path: str) -> bytes:
        """The file as it was saved."""
        return self._files[path]

    def utf8(self, path: str) -> bytes:
        """The file as UTF-8 with LF line ends, however it was saved."""
        normal = self._normal.get(path)
        if normal is None:
            normal = self._normal[path] = normalise(self._files[path])
        return normal

    def saved_data(self, path: str) -> bytes:
        """As `data`, but with any secrets that a view hides. For checksums and patches only."""
        return self.data(path)

    def saved_utf8(self, path: str) -> bytes:
        return self.utf8(path)

    def conceal(self, text: str) -> str:
        """The text without the secrets that this workspace hides."""
        return text

    def text(self, path: str) -> str:
        """The file's text, with LF line ends."""
        return self.utf8(path).decode()

    def lines(self, path: str) -> list[str]:
        """The lines that an editor shows. The list is shared: do not change it."""
        return self._lines(self.utf8(path))

    def line_count(self, path: str) -> int:
        count = self._line_counts.get(path)
        if count is None:
            normal = self.utf8(path)
            unfinished = normal[-1:] not in (b"", b"\n")
            count = self._line_counts[path] = normal.count(b"\n") + unfinished
        return count

    def whole(self, path: str) -> Span:
        return Span(path, 1, self.line_count(path))

    def clip(self, span: Span) -> Span:
        """The part of a span that is in its file."""
        return Span(span.path, max(1, span.start), min(span.end, self.line_count(span.path)))

    def numbered(self, span: Span) -> str:
        if not (span := self.clip(span)).lines:
            return ""
        start, end = self.byte_range(span)
        lines = split_lines(self.utf8(span.path)[start:end])
        return "\n".join([f"{number}|{line}" for number, line in enumerate(lines, span.start)])

    def size(self, span: Span) -> int:
        """The UTF-8 bytes of `numbered(span)`, without building it."""
        span = self.clip(span)
        if not span.lines:
            return 0
        normal = self.utf8(span.path)
        if span == self.whole(span.path):
            text_bytes = len(normal) - normal.endswith(b"\n")
        else:
            offsets = self._offsets(span.path)
            text_bytes = offsets[span.end] - offsets[span.start - 1] - 1
        return text_bytes + span.lines + _digits_up_to(span.end) - _digits_up_to(span.start - 1)

    def byte_range(self, span: Span) -> tuple[int, int]:
        """Where lines of a file start and end in its `utf8`."""
        if span == self.whole(span.path):
            return 0, len(self.utf8(span.path))
        offsets = self._offsets(span.path)
        return offsets[span.start - 1], offsets[span.end]

    def line_at(self, path: str, offset: int) -> int:
        return bisect_right(self._offsets(path), offset)

    def _offsets(self, path: str) -> "array[int]":
        if path not in self._line_starts:
            lengths = map(len, BytesIO(self.utf8(path) + b"\n"))
            self._line_starts[path] = array("I", accumulate(lengths, initial=0))
        return self._line_starts[path]

    def resolve(self, name: str) -> str | None:
        """The file that a model plainly means by a name."""
        if name in self._files:
            return name
        path = tidy(name)
        return path if path in self._files else self._only_ending_with(path)

    def under(self, folder: str) -> list[str]:
        """The files in a folder, at any depth. Its name is read as `resolve` reads a file's."""
        if not tidy(folder):
            return list(self.paths)
        prefix = tidy(folder) + "/"
        found = prefix if prefix in self.folders else self._only_ending_with(prefix)
        return list(starting_with(self.paths, found)) if found else []

    def _only_ending_with(self, suffix: str) -> str | None:
        namesakes = self._by_name.get(_last_name(suffix), ())
        found = [path for path in namesakes if path.endswith("/" + suffix)]
        return found[0] if len(found) == 1 else None

    def reserve(self, names: Iterable[str]) -> None:
        """Keep writes away from what the source holds beyond these files. See `find_unseen`."""
        self._reserved = set(names)
        self._reserved_folders = {folder for name in self._reserved for folder in parents(name)}

    def check_patchable(self, path: str) -> None:
        """Raise InputError unless `git apply` would accept a change at this path."""
        self._check_place(path)
        longest = max(len(name.encode()) for name in path.split("/"))
        if LIKE_GIT.search(path) or longest > MAX_NAME_BYTES or len(path.encode()) > MAX_PATH_BYTES:
            raise InputError(f"Cannot write {path!r}: git would refuse that name. Choose another.")
        in_the_way = self._reserved & {path, *(folder[:-1] for folder in parents(path))}
        if in_the_way or path + "/" in self._reserved_folders:
            raise InputError(
                f"Cannot write {path!r}: the source has {min(in_the_way, default=path)!r}, which "
                "is ignored, a link or otherwise left out of your copy. Choose another path, or "
                "say in your answer what should change there."
            )

    def _check_place(self, path: str) -> None:
        if not stays_inside(path) or UNPRINTABLE.search(path):
            raise InputError(
                f"Cannot write {path!r}. Give a plain path from the source's root, "
                "with no '..', and outside .git."
            )
        if path + "/" in self.folders or any(folder[:-1] in self for folder in parents(path)):
            raise InputError(f"Cannot write {path!r}: one name would be both file and folder.")

    def write(self, path: str, data: bytes | None) -> None:
        """Replace or create a file, in memory only. None deletes it."""
        self._check_place(path)
        existed = path in self
        if data is None:
            self._files.pop(path, None)
        else:
            self._files[path] = data
        self._normal.pop(path, None)
        self._line_counts.pop(path, None)
        self._line_starts.pop(path, None)
        if existed != (path in self):
            self._index()
        self.version += 1
        self.written.add(path)


def _last_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def _digits_up_to(number: int) -> int:
    """How many digits it takes to write every number from 1 to this one."""
    return sum(number - 10**place + 1 for place in range(len(str(number))))

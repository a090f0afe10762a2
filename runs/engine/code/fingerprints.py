"""Finds a line again after its file was edited, re-indented or renamed.

A fingerprint holds checksums and no text, so an exported one does not spread a leaked secret.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress, count
from typing import Generic, NamedTuple, TypeVar
from zlib import crc32

from runs.engine.code.workspace import Workspace

Key = TypeVar("Key", bound=Hashable)

# Lines of context on each side. Blank ones do not count.
CONTEXT = 8
# The share of its context that a line must keep, when its file and text alone do not tell.
LEAST_LIKENESS = 0.5
# With more than this, the same text in another file may be the line, so it is not called gone.
FAINT_LIKENESS = 0.1


class Location(NamedTuple):
    path: str
    line: int


class LineFingerprint(NamedTuple):
    path: str
    checksum: int
    # Which of the file's identical lines it is, and how many they are.
    twin: int
    twins: int
    # Nearest first.
    before: list[int]
    after: list[int]


@dataclass
class Located(Generic[Key]):
    places: dict[Key, Location] = field(default_factory=dict)
    # Not told apart from their like, but text like theirs still stands.
    lost: set[Key] = field(default_factory=set)


class LineFinder:
    """A workspace's lines as checksums, worked out file by file as they are needed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._files: dict[str, tuple[list[int], list[int]]] = {}

    def fingerprint(self, place: Location) -> LineFingerprint:
        numbers, _ = self._file(place.path)
        if place.line not in numbers:
            return LineFingerprint(place.path, 0, 0, 0, [], [])
        return self._fingerprint_at(place.path, numbers.index(place.line))

    def locate(self, wanted: Mapping[Key, tuple[LineFingerprint, str]]) -> Located[Key]:
        """Where each line stands now. No two of one kind are given the same place."""
        located: Located[Key] = Located()
        taken: set[tuple[Location, str]] = set()
        at_home = {
            key: list(self._like(mark.path, {mark.checksum})) for key, (mark, _) in wanted.items()
        }
        self._assign(wanted, at_home, located, taken)

        strays = {key: wanted[key][0] for key in wanted if key not in located.places}
        checksums = {mark.checksum for mark in strays.values()}
        elsewhere = defaultdict(list)
        for path in self.workspace.paths if strays else ():
            for place, there in self._like(path, checksums):
                elsewhere[there.checksum].append((place, there))
        anywhere = {key: elsewhere[mark.checksum] for key, mark in strays.items()}
        self._assign(wanted, anywhere, located, taken)

        for key in strays.keys() - located.places.keys():
            mark, kind = wanted[key]
            has_moved = mark.path not in self.workspace
            if any(
                has_moved or there.path == mark.path or _likeness(mark, there) > FAINT_LIKENESS
                for place, there in anywhere[key]
                if (place, kind) not in taken
            ):
                located.lost.add(key)
        return located

    def _assign(
        self,
        wanted: Mapping[Key, tuple[LineFingerprint, str]],
        candidates: Mapping[Key, list[tuple[Location, LineFingerprint]]],
        located: Located[Key],
        taken: set[tuple[Location, str]],
    ) -> None:
        """The best matches are settled first."""
        pairs = []
        for key, options in candidates.items():
            mark = wanted[key][0]
            for place, there in options:
                likeness = _likeness(mark, there)
                # No line like it has left the file, so one of these is the line itself.
                must_be_here = there.path == mark.path and there.twins >= mark.twins
                is_only_heir = mark.path not in self.workspace and len(options) == mark.twins
                if must_be_here or likeness >= LEAST_LIKENESS or (is_only_heir and likeness):
                    same_turn = (there.twin, there.twins) == (mark.twin, mark.twins)
                    pairs.append((likeness + same_turn * LEAST_LIKENESS, key, place))
        for _, key, place in sorted(pairs, key=lambda pair: -pair[0]):
            kind = wanted[key][1]
            if key not in located.places and (place, kind) not in taken:
                located.places[key] = place
                taken.add((place, kind))

    def _like(
        self, path: str, wanted: Collection[int]
    ) -> Iterator[tuple[Location, LineFingerprint]]:
        numbers, checksums = self._file(path)
        for index, checksum in enumerate(checksums):
            if checksum in wanted:
                yield Location(path, numbers[index]), self._fingerprint_at(path, index)

    def _fingerprint_at(self, path: str, index: int) -> LineFingerprint:
        checksums = self._file(path)[1]
        own = checksums[index]
        return LineFingerprint(
            path,
            own,
            twin=checksums[:index].count(own),
            twins=checksums.count(own),
            before=checksums[max(0, index - CONTEXT) : index][::-1],
            after=checksums[index + 1 : index + 1 + CONTEXT],
        )

    def _file(self, path: str) -> tuple[list[int], list[int]]:
        """The numbers and the checksums of its lines that are not blank."""
        if path not in self._files:
            text = self.workspace.utf8(path) if path in self.workspace else b""
            lines = text.translate(None, b" \t\f\v").split(b"\n")
            numbers = list(compress(count(1), lines))
            self._files[path] = numbers, list(map(crc32, filter(None, lines)))
        return self._files[path]


def _likeness(old: LineFingerprint, new: LineFingerprint) -> float:
    """The share of the old context that is still on its side, the nearest lines weighing most."""
    kept = total = 0.0
    for was, now in ((old.before, new.before), (old.after, new.after)):
        for distance, checksum in enumerate(was, 1):
            total += 1 / distance
            if checksum in now:
                kept += 1 / (distance + abs(now.index(checksum) + 1 - distance) / CONTEXT)
    return kept / total if total else 1

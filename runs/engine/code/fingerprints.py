"""Finds a line again after its file was edited, re-indented or renamed.

A fingerprint holds checksums and no text, so an exported one does not spread a leaked secret.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import compress, count
from typing import Generic, NamedTuple, TypeVar
from zlib import crc32

from runs.engine.code.statements import checksum_of, similarity, statement, uncommented
from runs.engine.code.workspace import Workspace

Key = TypeVar("Key", bound=Hashable)

# Lines of context on each side. Blank ones do not count.
CONTEXT = 8
# The share of its context that a line must keep, when its file and text alone do not tell.
LEAST_LIKENESS = 0.5
# With more than this, the same text in another file may be the line, so it is not called gone.
FAINT_LIKENESS = 0.1

# A line that more files hold than this says nothing about where code went.
MOST_HOLDERS = 20
# Of more identical lines than these few, only some around each likely place are compared.
FEW_TWINS = 50
TWINS_AROUND = 8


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


class Wanted(NamedTuple):
    mark: LineFingerprint
    # No two of one kind are given the same place.
    kind: str
    # Its `statement`, if that is known, by which it is followed through a small edit.
    statement: int | None = None


@dataclass
class Located(Generic[Key]):
    places: dict[Key, Location] = field(default_factory=dict)
    # Not told apart from their like, but text like theirs still stands.
    lost: set[Key] = field(default_factory=set)


class Twins:
    """The lines that have one text, in order."""

    def __init__(self) -> None:
        self.lines: list[tuple[Location, LineFingerprint]] = []

    def shortlist(self, mark: LineFingerprint) -> list[tuple[Location, LineFingerprint]]:
        """Those worth comparing with a mark, since comparing all with all is quadratic."""
        if len(self.lines) <= FEW_TWINS:
            return self.lines
        start = self._starts.get(mark.path, 0)
        from_the_top = start + mark.twin
        if (exact := self.lines[from_the_top : from_the_top + 1]) and exact[0][1] == mark:
            return exact
        from_the_bottom = from_the_top + self.lines[start][1].twins - mark.twins
        # What tells it from its twins may be any line of its context, such as a function's name.
        alike = [self._by_clue.get(clue, []) for clue in _clues(mark)]
        chosen: set[int] = set()
        for turns in (range(len(self.lines)), *alike):
            for guess in (from_the_top, from_the_bottom):
                middle = bisect_left(turns, guess)
                chosen.update(turns[max(0, middle - TWINS_AROUND) : middle + TWINS_AROUND])
        return [self.lines[turn] for turn in sorted(chosen)]

    @cached_property
    def _starts(self) -> dict[str, int]:
        return {there.path: n for n, (_, there) in enumerate(self.lines) if not there.twin}

    @cached_property
    def _by_clue(self) -> dict[tuple[int, int], list[int]]:
        turns = defaultdict(list)
        for turn, (_, there) in enumerate(self.lines):
            for clue in _clues(there):
                turns[clue].append(turn)
        return turns


class LineFinder:
    """A workspace's lines as checksums, worked out file by file as they are needed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._files: dict[str, tuple[list[int], list[int]]] = {}
        self._twins = cache(lambda path: _count_twins(self._file(path)[1]))
        self._statements = cache(lambda *line: (checksum_of(uncommented(*line)), statement(*line)))

    def fingerprint(self, place: Location) -> LineFingerprint:
        numbers, _ = self._file(place.path)
        index = bisect_left(numbers, place.line)
        if numbers[index : index + 1] != [place.line]:
            return LineFingerprint(place.path, 0, 0, 0, [], [])
        return self._fingerprint_at(place.path, index)

    def locate(self, wanted: Mapping[Key, Wanted]) -> Located[Key]:
        """Where each line stands now."""
        located: Located[Key] = Located()
        taken: set[tuple[Location, str]] = set()
        marks = {key: mark for key, (mark, *_) in wanted.items()}
        in_files = defaultdict(set)
        for mark in marks.values():
            in_files[mark.path].add(mark.checksum)
        at_home = {path: self._lines_like([path], sums) for path, sums in in_files.items()}
        homely = {key: at_home[mark.path][mark.checksum] for key, mark in marks.items()}
        self._assign(wanted, homely, located, taken)

        strays = {key: mark for key, mark in marks.items() if key not in located.places}
        checksums = {mark.checksum for mark in strays.values()}
        elsewhere = self._lines_like(self.workspace.paths if strays else (), checksums)
        anywhere = {key: elsewhere[mark.checksum] for key, mark in strays.items()}
        self._assign(wanted, anywhere, located, taken)
        for key in [key for key in strays if key not in located.places]:
            if edited := self._restated(wanted[key], taken):
                located.places[key] = edited
                taken.add((edited, wanted[key].kind))

        for key in strays.keys() - located.places.keys():
            mark, kind, _ = wanted[key]
            has_moved = mark.path not in self.workspace
            if any(
                has_moved or there.path == mark.path or _likeness(mark, there) > FAINT_LIKENESS
                for place, there in anywhere[key].lines
                if (place, kind) not in taken
            ):
                located.lost.add(key)
        return located

    def successors(
        self,
        gone: Mapping[Key, tuple[LineFingerprint, str]],
        is_taken: Callable[[Key, Location], bool],
    ) -> dict[Key, Location]:
        """For each fingerprint and the text of its line, the line that is most like it now."""
        clues = {n for mark, _ in gone.values() for n in (mark.checksum, *mark.before, *mark.after)}
        holders = defaultdict(list)
        for path in self.workspace.paths if gone else ():
            for clue in clues.intersection(self._file(path)[1]):
                holders[clue].append(path)
        found = {}
        for key, (mark, text) in gone.items():
            rare = (n for n in {*mark.before, *mark.after} if len(holders[n]) <= MOST_HOLDERS)
            shared = Counter(path for clue in rare for path in holders[clue])
            others = [*holders[mark.checksum][:MOST_HOLDERS], *dict(shared.most_common(3))]
            scored = [
                pair
                for path in dict.fromkeys([mark.path, *others])
                for pair in self._scored(path, mark, text)
                if not is_taken(key, pair[1])
            ]
            if scored:
                found[key] = max(scored, key=lambda pair: pair[0])[1]
        return found

    def _scored(
        self, path: str, mark: LineFingerprint, text: str
    ) -> Iterator[tuple[float, Location]]:
        numbers, checksums = self._file(path)
        lines, neighbours = (
            self.workspace.lines(path) if numbers else [],
            {*mark.before, *mark.after},
        )
        for index, number in enumerate(numbers):
            is_old = checksums[index] in neighbours and checksums[index] != mark.checksum
            alike = 0 if is_old else similarity(text, lines[number - 1])
            if path == mark.path or alike >= LEAST_LIKENESS:
                is_near = not neighbours.isdisjoint(checksums[max(0, index - 2) : index + 3])
                context = _likeness(mark, self._fingerprint_at(path, index)) if is_near else 0
                yield alike + context, Location(path, number)

    def _restated(self, wanted: Wanted, taken: set[tuple[Location, str]]) -> Location | None:
        """The line in its old surroundings, with another comment or another use of its result."""
        mark, options = wanted.mark, []
        for index, number in enumerate(self._file(mark.path)[0]):
            line, place = self.workspace.lines(mark.path)[number - 1], Location(mark.path, number)
            code, own = self._statements(line, mark.path)
            if (code == mark.checksum or own == wanted.statement) and (
                place,
                wanted.kind,
            ) not in taken:
                options.append((_likeness(mark, self._fingerprint_at(mark.path, index)), place))
        likeness, best = max(options, default=(0, None))
        return best if likeness >= LEAST_LIKENESS else None

    def _assign(
        self,
        wanted: Mapping[Key, Wanted],
        candidates: Mapping[Key, Twins],
        located: Located[Key],
        taken: set[tuple[Location, str]],
    ) -> None:
        """The best matches are settled first."""
        pairs = []
        for key, twins in candidates.items():
            mark = wanted[key][0]
            is_only_heir = mark.path not in self.workspace and len(twins.lines) == mark.twins
            for place, there in twins.shortlist(mark):
                likeness = _likeness(mark, there)
                # No line like it has left the file, so one of these is the line itself.
                must_be_here = there.path == mark.path and there.twins >= mark.twins
                if must_be_here or likeness >= LEAST_LIKENESS or (is_only_heir and likeness):
                    same_turn = (there.twin, there.twins) == (mark.twin, mark.twins)
                    pairs.append((likeness + same_turn * LEAST_LIKENESS, key, place))
        for _, key, place in sorted(pairs, key=lambda pair: -pair[0]):
            kind = wanted[key][1]
            if key not in located.places and (place, kind) not in taken:
                located.places[key] = place
                taken.add((place, kind))

    def _lines_like(self, paths: Iterable[str], wanted: Collection[int]) -> dict[int, Twins]:
        found: dict[int, Twins] = defaultdict(Twins)
        for path in paths:
            numbers, checksums = self._file(path)
            for index, checksum in enumerate(checksums):
                if checksum in wanted:
                    place = Location(path, numbers[index])
                    found[checksum].lines.append((place, self._fingerprint_at(path, index)))
        return found

    def _fingerprint_at(self, path: str, index: int) -> LineFingerprint:
        checksums = self._file(path)[1]
        own, (turns, totals) = checksums[index], self._twins(path)
        return LineFingerprint(
            path,
            own,
            twin=turns[index],
            twins=totals[own],
            before=checksums[max(0, index - CONTEXT) : index][::-1],
            after=checksums[index + 1 : index + 1 + CONTEXT],
        )

    def _file(self, path: str) -> tuple[list[int], list[int]]:
        """The numbers and the checksums of its lines that are not blank."""
        if path not in self._files:
            text = self.workspace.saved_utf8(path) if path in self.workspace else b""
            lines = text.translate(None, b" \t\f\v").split(b"\n")
            numbers = list(compress(count(1), lines))
            self._files[path] = numbers, list(map(crc32, filter(None, lines)))
        return self._files[path]


def _clues(mark: LineFingerprint) -> list[tuple[int, int]]:
    """Each line of its context, with the side that it is on."""
    sides = enumerate((mark.before, mark.after))
    return [(side, checksum) for side, lines in sides for checksum in dict.fromkeys(lines)]


def _count_twins(checksums: list[int]) -> tuple[list[int], dict[int, int]]:
    """How many lines like it come before each line, and how many there are of each."""
    turns = []
    totals: dict[int, int] = {}
    for checksum in checksums:
        turns.append(turn := totals.get(checksum, 0))
        totals[checksum] = turn + 1
    return turns, totals


def _likeness(old: LineFingerprint, new: LineFingerprint) -> float:
    """The share of the old context that is still on its side, the nearest lines weighing most."""
    kept = total = 0.0
    for was, now in ((old.before, new.before), (old.after, new.after)):
        for distance, checksum in enumerate(was, 1):
            total += 1 / distance
            if checksum in now:
                kept += 1 / (distance + abs(now.index(checksum) + 1 - distance) / CONTEXT)
    return kept / total if total else 1

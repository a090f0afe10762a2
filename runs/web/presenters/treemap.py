"""The scope as nested rectangles whose areas are lines of code."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import squarify

from runs.reporting.coverage import FileCoverage
from runs.reporting.wording import counted

# A folder smaller than this is one tile, which opens as a map of its own.
SMALLEST_OPEN_FOLDER = 3000
# So is one whose entries would be too small to tell apart.
LEAST_AREA_AN_ENTRY = 800
PADDING, HEADING, LETTER_WIDTH = 2, 16, 6.4


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


# Letters shrink with the map, so a phone gets one that is laid out for its width.
SCREENS = {"wide": Box(0, 0, 1200, 560), "narrow": Box(0, 0, 320, 440)}


@dataclass(frozen=True)
class Tile:
    # A folder's ends in a slash.
    path: str
    box: Box
    lines: int
    lines_read: int
    findings: int
    # It frames the tiles that follow it.
    is_frame: bool

    @property
    def drawn(self) -> list[str]:
        """Its x, y, width and height, and the width that is read. A template is slow at this."""
        read_width = self.box.width * self.lines_read / self.lines
        return [f"{number:.1f}" for number in (*self.box, read_width)]

    @property
    def title(self) -> str:
        found = f", {counted(self.findings, 'finding')}" if self.findings else ""
        return f"{self.path}: {self.lines_read:,} of {self.lines:,} lines read{found}"

    @property
    def dot(self) -> tuple[str, str]:
        """Where its count of findings goes: in the middle of what the label leaves."""
        x, y, width, height = self.box
        top = HEADING if self.label else 0
        return f"{x + width / 2:.0f}", f"{y + (top + height) / 2:.0f}"

    @property
    def label(self) -> str:
        name = self.path[self.path.rfind("/", 0, -1) + 1 :]
        room = int((self.box.width - 8) / LETTER_WIDTH)
        if self.box.height < HEADING or room < 5:
            return ""
        return name if len(name) <= room else name[: room - 1] + "…"


class Entry(NamedTuple):
    """A file or a folder, with the files in scope that it stands for."""

    path: str
    lines: int
    files: list[FileCoverage]


def entries_of(files: Sequence[FileCoverage], folder: str) -> list[Entry]:
    """What is right inside the folder that holds these files, largest first."""
    below = defaultdict(list)
    for file in files:
        if file.lines_total:
            name, slash, _ = file.path.removeprefix(folder).partition("/")
            below[folder + name + slash].append(file)
    entries = (Entry(path, sum(f.lines_total for f in own), own) for path, own in below.items())
    return sorted(entries, key=lambda entry: -entry.lines)


def treemap(entries: list[Entry], findings: Mapping[str, int], box: Box) -> list[Tile]:
    return list(_tiles(entries, findings, box)) if entries else []


def _tiles(entries: list[Entry], findings: Mapping[str, int], box: Box) -> Iterator[Tile]:
    boxes = _divide([entry.lines for entry in entries], box)
    for (path, lines, files), part in zip(entries, boxes, strict=True):
        x, y, width, height = part
        is_roomy = width * height > SMALLEST_OPEN_FOLDER and min(width, height) > 2 * HEADING
        inside = entries_of(files, path) if path.endswith("/") and is_roomy else []
        is_frame = 0 < len(inside) * LEAST_AREA_AN_ENTRY <= width * height
        read = sum(file.lines_read for file in files)
        found = sum(findings.get(file.path, 0) for file in files)
        yield Tile(path, part, lines, read, found, is_frame)
        if is_frame:
            inner = Box(x + PADDING, y + HEADING, width - 2 * PADDING, height - HEADING - PADDING)
            yield from _tiles(inside, findings, inner)


def _divide(sizes: list[int], box: Box) -> list[Box]:
    areas = squarify.normalize_sizes(sizes, box.width, box.height)
    return [Box(r["x"], r["y"], r["dx"], r["dy"]) for r in squarify.squarify(areas, *box)]

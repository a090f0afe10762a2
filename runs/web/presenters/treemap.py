"""The scope as nested rectangles whose areas are lines of code."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import squarify

from runs.reporting.coverage import FileCoverage

# A folder smaller than this is one tile, which opens as a map of its own.
SMALLEST_OPEN_FOLDER = 3000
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
    def read_width(self) -> float:
        return self.box.width * self.lines_read / self.lines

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


def treemap(
    files: Sequence[FileCoverage], findings: Mapping[str, int], folder: str, box: Box
) -> list[Tile]:
    in_scope = [file for file in files if file.lines_total and file.path.startswith(folder)]
    return list(_tiles(in_scope, findings, folder, box)) if in_scope else []


def _tiles(
    files: Sequence[FileCoverage], findings: Mapping[str, int], folder: str, box: Box
) -> Iterator[Tile]:
    entries = defaultdict(list)
    for file in files:
        name, slash, _ = file.path.removeprefix(folder).partition("/")
        entries[folder + name + slash].append(file)
    sizes = {path: sum(file.lines_total for file in below) for path, below in entries.items()}
    paths = sorted(sizes, key=lambda path: -sizes[path])
    for path, part in zip(paths, _divide([sizes[path] for path in paths], box), strict=True):
        x, y, width, height = part
        is_roomy = width * height > SMALLEST_OPEN_FOLDER and min(width, height) > 2 * HEADING
        is_frame = path.endswith("/") and is_roomy
        read = sum(file.lines_read for file in entries[path])
        found = sum(findings.get(file.path, 0) for file in entries[path])
        yield Tile(path, part, sizes[path], read, found, is_frame)
        if is_frame:
            inner = Box(x + PADDING, y + HEADING, width - 2 * PADDING, height - HEADING - PADDING)
            yield from _tiles(entries[path], findings, path, inner)


def _divide(sizes: list[int], box: Box) -> list[Box]:
    areas = squarify.normalize_sizes(sizes, box.width, box.height)
    return [Box(r["x"], r["y"], r["dx"], r["dy"]) for r in squarify.squarify(areas, *box)]

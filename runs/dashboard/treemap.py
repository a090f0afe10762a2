"""The scope as nested rectangles whose areas are lines of code."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runs.store.coverage import FileCoverage

WIDTH, HEIGHT = 1200, 560
# A folder smaller than this is one tile, which opens as a map of its own.
SMALLEST_OPEN_FOLDER = 3000
PADDING, HEADING, LETTER_WIDTH = 2, 16, 6.4


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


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
    def label(self) -> str:
        name = self.path[self.path.rfind("/", 0, -1) + 1 :]
        room = int((self.box.width - 8) / LETTER_WIDTH)
        if self.box.height < HEADING or room < 5:
            return ""
        return name if len(name) <= room else name[: room - 1] + "…"


def treemap(files: Sequence[FileCoverage], findings: Mapping[str, int], folder: str) -> list[Tile]:
    in_scope = [file for file in files if file.lines_total and file.path.startswith(folder)]
    return list(_tiles(in_scope, findings, folder, Box(0, 0, WIDTH, HEIGHT)))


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
    """Halve the sizes and the box's longer side together, which keeps the parts near square."""
    if len(sizes) <= 1:
        return [box] * len(sizes)
    total, count, first = sum(sizes), 1, sizes[0]
    while first + sizes[count] / 2 < total / 2:
        first += sizes[count]
        count += 1
    x, y, width, height = box
    share = first / total
    if width >= height:
        near = Box(x, y, width * share, height)
        far = Box(x + near.width, y, width - near.width, height)
    else:
        near = Box(x, y, width, height * share)
        far = Box(x, y + near.height, width, height - near.height)
    return _divide(sizes[:count], near) + _divide(sizes[count:], far)

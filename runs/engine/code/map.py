"""The orchestrator's view of a source: as much of its layout as fits a budget."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from runs.engine.code.file_kinds import PROSE_AND_DATA
from runs.engine.code.hints import hint
from runs.engine.code.mentions import is_ordinary_word
from runs.engine.code.paths import parents
from runs.engine.code.spans import Span, by_path, count_lines
from runs.engine.code.workspace import Workspace

# A list of only some files draws the plan to those. Below this share, all are told by folder.
LEAST_LISTED_SHARE = 0.5


@dataclass
class Entry:
    """A line of the map: a file, or a group that can be unfolded into its parts."""

    name: str
    lines: int = 0
    files: int = 0
    code_lines: int = 0
    parts: dict[str, "Entry"] = field(default_factory=dict)

    def __str__(self) -> str:
        if not self.parts:
            return f"{self.name} {self.lines}"
        return f"{self.name} {self.lines} in {count_files(self.files)}"


class Map(NamedTuple):
    text: str
    quoted: list[Span]  # The lines that its hints take words from.


def count_files(count: int) -> str:
    return "1 file" if count == 1 else f"{count} files"


def render_map(
    workspace: Workspace,
    spans: Iterable[Span],
    limit_bytes: int,
    folders_only: bool = False,
    hints: bool = True,
) -> Map:
    """A line for each file: its path, its lines and a hint. Less, when that does not fit.

    `a/ 900 in 12 files` stands for a whole folder, and `a/*` for the files directly in it.
    """
    files = {path: _file(workspace, parts) for path, parts in by_path(spans).items()}
    if not files:
        return Map("", [])
    listed_bytes = _size(files.values())
    room = limit_bytes + 1 - listed_bytes
    if room < 0 or folders_only:
        folders_only |= limit_bytes < LEAST_LISTED_SHARE * listed_bytes
        return Map("\n".join(map(str, _unfold(_tree(files), limit_bytes + 1, folders_only))), [])
    lines = {path: str(entry) for path, entry in files.items()}
    quoted = []
    for path in sorted(files, key=lambda path: -files[path].code_lines) if hints else ():
        words, numbers = hint(path, workspace.utf8(path))
        if words:
            room -= len(f" {words}".encode())
            if room < 0:
                break
            lines[path] += f" {words}"
            quoted += [Span(path, number, number) for number in numbers]
    return Map("\n".join(lines.values()), quoted)


def _file(workspace: Workspace, spans: list[Span]) -> Entry:
    path = spans[0].path
    name = f"./{path}" if is_ordinary_word(path) else path
    if spans != [workspace.whole(path)]:
        name += ":" + ",".join(f"{span.start}-{span.end}" for span in spans)
    lines = count_lines(spans)
    return Entry(name, lines, files=1, code_lines=0 if path.endswith(PROSE_AND_DATA) else lines)


def _size(entries: Iterable[Entry]) -> int:
    return sum(len(str(entry).encode()) + 1 for entry in entries)


def _tree(files: dict[str, Entry]) -> Entry:
    top = Entry("")
    for path, file in files.items():
        folders = ["./", *parents(path)]
        group = top
        for name in (*folders, folders[-1] + "*"):
            group = group.parts.setdefault(name, Entry(name))
            group.lines += file.lines
            group.files += 1
            group.code_lines += file.code_lines
        group.parts[path] = file
    return top.parts["./"]


def _unfold(root: Entry, limit: int, folders_only: bool) -> list[Entry]:
    """Opens groups while their parts fit: those with the most code first."""
    room = limit - _size([root])
    if room < 0:
        return []
    shown = []
    waiting = [(0, root.name, root)]
    while waiting:
        _, name, group = heapq.heappop(waiting)
        growth = _size(group.parts.values()) - _size([group])
        if not group.parts or growth > room or (folders_only and name.endswith("*")):
            shown.append(group)
            continue
        room -= growth
        for part in group.parts.values():
            heapq.heappush(waiting, (-part.code_lines, part.name, part))
    return sorted(shown, key=lambda entry: entry.name.removeprefix("./"))

"""A plan's scope as a short outline of folders, each of which can be ticked in or out."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from runs.engine.code.paths import parents
from runs.engine.code.scope import EXCLUDED, NOT_INCLUDED, OVER_MAX_FILES
from runs.planning.plan import Plan

# Folders are opened, largest first, while the outline stays this short.
ROWS = 14
MAX_TOP_FOLDERS = 100
GLOB_CHARACTERS = re.compile(r"[\\*?\[\]]")


@dataclass(frozen=True)
class Folder:
    path: str
    files: int
    lines: int
    # Unticking adds this to the exclusions.
    pattern: str
    is_in: bool
    # Left out by a parent or by a pattern that the user wrote, which a tick cannot undo.
    is_locked: bool

    @property
    def name(self) -> str:
        return self.path.split("/")[-2] + "/"

    @property
    def ancestors(self) -> list[str]:
        return self.path.split("/")[:-2]


def outline(plan: Plan) -> list[Folder]:
    workspace, left_out = plan.loaded.workspace, plan.scope.left_out
    lines_in: Counter[str] = Counter()
    for span in plan.scope.spans:
        lines_in[span.path] += span.lines
    # What the user's own limits leave out is counted too, so that ticking never moves the rows.
    narrowed = (p for p, why in left_out.items() if why in (EXCLUDED, NOT_INCLUDED, OVER_MAX_FILES))
    sizes: Counter[str] = Counter()
    below = defaultdict(list)
    for path in (*lines_in, *narrowed):
        for folder in filter(None, parents(path)):
            sizes[folder] += workspace.line_count(path)
            below[folder].append(path)

    def describe(folder: str) -> Folder:
        read = [lines_in[path] for path in below[folder] if path in lines_in]
        pattern = "/" + GLOB_CHARACTERS.sub(r"\\\g<0>", folder)
        is_in = any(left_out.get(path) != EXCLUDED for path in below[folder])
        is_locked = not is_in and pattern not in plan.options.exclude
        return Folder(folder, len(read), sum(read), pattern, is_in, is_locked)

    return [describe(folder) for folder in sorted(_worth_showing(sizes))]


def _worth_showing(sizes: Counter[str]) -> set[str]:
    largest_first = sorted(sizes, key=lambda folder: (-sizes[folder], folder))
    children = defaultdict(list)
    for folder in largest_first:
        children[folder[: folder.rfind("/", 0, -1) + 1]].append(folder)
    shown = set(children[""][:MAX_TOP_FOLDERS])
    for folder in largest_first:
        # A source with one top folder, such as src/, must open however much that holds.
        is_only_way_in = folder in shown and all(map(folder.startswith, shown))
        if is_only_way_in or (folder in shown and len(shown) + len(children[folder]) <= ROWS):
            shown.update(children[folder][:MAX_TOP_FOLDERS])
    return shown

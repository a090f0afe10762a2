"""From a task's prose to the slices that its workers are sent."""

import math
import re
from bisect import bisect_right
from collections import Counter
from itertools import groupby

from runs.engine.code.clusters import cluster
from runs.engine.code.index.graph import CodeIndex, Definition
from runs.engine.code.mentions import Mention, mentions, plain
from runs.engine.code.spans import Span, merge
from runs.engine.code.workspace import Workspace

RANGE = r"L?(\d{1,9}) ?(?:[-\u2013\u2014]|\.\.|to) ?L?(\d{1,9}|end)\b"
RANGES = rf"{RANGE}(?:(?:, ?| and ){RANGE})*"
RANGES_AFTER = re.compile(rf"[`'\"]?(?:[:#]|[,:]? [(\[]?(?:lines |(?=L\d))){RANGES}", re.I)
RANGES_BEFORE = re.compile(rf"\blines {RANGES} (?:of|in|from) [`'\"]?$", re.I)

HEADER_BYTES = 40  # What a prompt puts around a span, besides its path.
OVERLAP_LINES = 10
GOLDEN_RATIO = 0.618  # Its multiples have fractions that stay far apart.
# How many times the fewest slices it is worth, to keep every cluster in one.
CLUSTER_ALLOWANCE = 1.15
# Both in shares of a piece's length: how far a cut may move, and how far is worth it.
FARTHEST_SEAM = 0.7
HARM_OF_CUTTING = {"class": 0.2, "variable": 0.2, "function": 0.7}


def named_spans(text: str, workspace: Workspace) -> list[Span]:
    """The files, folders, globs and line ranges that the text names, in its order."""
    text = plain(text)
    named: dict[str, list[Span]] = {}
    for mention in mentions(text, workspace):
        ranges = _ranges(text, mention) if len(mention.paths) == 1 else []
        for path in mention.paths:
            spans = [workspace.clip(Span(path, start, end)) for start, end in ranges]
            named.setdefault(path, []).extend(spans or [workspace.whole(path)])
    return [span for spans in named.values() for span in merge(spans)]


def _ranges(text: str, mention: Mention) -> list[tuple[int, int]]:
    after = RANGES_AFTER.match(text, mention.end)
    found = after or RANGES_BEFORE.search(text, max(0, mention.start - 80), mention.start)
    ranges = []
    for first, last in re.findall(RANGE, found[0] if found else "", re.I):
        start, end = sorted([int(first), int(last) if last.isdigit() else 10**9])
        ranges.append((start, end))
    return ranges


def cut(
    spans: list[Span],
    workspace: Workspace,
    limit_bytes: int,
    variation: int = 0,
    index: CodeIndex | None = None,
) -> list[list[Span]]:
    """The lines in as few slices as fit the limit, evenly sized, with neighbours together.

    Only a single line can be over the limit, alone in its slice. Each variation cuts and groups
    differently, so that a further pass sees the code in other company. With an index, a file
    is cut between its definitions, and files that use each other are neighbours.
    """
    ordered = merge(workspace.clip(span) for span in spans)
    index = index or CodeIndex(workspace, {})
    sizes: Counter[str] = Counter()
    for span in ordered:
        sizes[span.path] += _cost(span, workspace)
    clusters = cluster(sizes, index, limit_bytes)
    places = {path: (n, m) for n, paths in enumerate(clusters) for m, path in enumerate(paths)}
    ordered.sort(key=lambda span: places[span.path])
    first_share = 1.0
    if variation and ordered:
        # Starting partway into the first slice moves every boundary after it.
        first_share = 0.25 + variation * GOLDEN_RATIO % 1 / 2
        skipped = max(1, int(first_share * len(ordered) * min(1, limit_bytes / sizes.total())))
        ordered = ordered[skipped:] + ordered[:skipped]
    pieces = [
        piece
        for span in ordered
        for piece in _split(span, workspace, index, limit_bytes, first_share)
    ]
    units = [[piece] for piece in pieces]
    costs = [_cost(piece, workspace) for piece in pieces]
    fewest = len(_pack(costs, limit_bytes))
    if not variation:
        # A file that is over the limit is a cluster by itself, and its pieces stay apart.
        runs = groupby(pieces, lambda p: p if sizes[p.path] > limit_bytes else places[p.path][0])
        whole = [list(run) for _, run in runs]
        whole_costs = [sum(_cost(piece, workspace) for piece in unit) for unit in whole]
        if (needed := len(_pack(whole_costs, limit_bytes))) <= fewest * CLUSTER_ALLOWANCE:
            units, costs, fewest = whole, whole_costs, needed
    # The least capacity that needs no more slices than the limit does evens them out.
    capacities = range(max(0, limit_bytes))
    capacity = bisect_right(capacities, False, key=lambda size: len(_pack(costs, size)) <= fewest)
    return [merge(piece for n in group for piece in units[n]) for group in _pack(costs, capacity)]


def _cost(span: Span, workspace: Workspace) -> int:
    return workspace.size(span) + len(span.path.encode()) + HEADER_BYTES


def _split(
    span: Span, workspace: Workspace, index: CodeIndex, limit: int, first_share: float
) -> list[Span]:
    def cost(start: int, end: int) -> int:
        return _cost(Span(span.path, start, end), workspace)

    pieces: list[Span] = []
    start = fresh = span.start  # Lines from `start` to `fresh` repeat the piece before.
    while fresh < span.end and (remaining := cost(start, span.end)) > limit:
        target = remaining / math.ceil(remaining / max(1, limit)) * (1 if pieces else first_share)
        ends = range(fresh, span.end)
        even = bisect_right(ends, target, key=lambda end: cost(start, end)) + OVERLAP_LINES // 2
        fitting = bisect_right(ends, limit, key=lambda end: cost(start, end))
        end = fresh + max(0, min(even, fitting - 1))
        seam = _seam(index, Span(span.path, fresh, end), last=fresh + fitting - 1)
        pieces.append(Span(span.path, start, seam or end))
        fresh = pieces[-1].end + 1
        start = fresh if seam else fresh - min(OVERLAP_LINES, pieces[-1].lines // 4)
        if cost(start, fresh) > limit:
            start = fresh
    return [*pieces, Span(span.path, start, span.end)]


def _seam(index: CodeIndex, ideal: Span, last: int) -> int | None:
    """The end of a definition near the ideal piece's end, and inside as little as can be."""
    choices = []
    around: list[Definition] = []
    for definition in index.definitions_in(ideal.path):
        end = definition.span.end
        around = [outer for outer in around if outer.span.end >= definition.span.start]
        distance = abs(end - ideal.end) / ideal.lines
        if ideal.start <= end <= last and distance <= FARTHEST_SEAM:
            harm = sum(HARM_OF_CUTTING[outer.kind] for outer in around if outer.span.end > end)
            choices.append((distance + harm, end))
        around.append(definition)
    return min(choices)[1] if choices else None


def _pack(costs: list[int], capacity: int) -> list[list[int]]:
    """Runs of consecutive indexes, each as long as the capacity allows."""
    groups: list[list[int]] = []
    used = 0
    for index, cost in enumerate(costs):
        if not groups or used + cost > capacity:
            groups.append([])
            used = 0
        groups[-1].append(index)
        used += cost
    return groups

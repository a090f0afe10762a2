"""From a task's prose to the slices that its workers are sent."""

import math
import re
from bisect import bisect_right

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
    spans: list[Span], workspace: Workspace, limit_bytes: int, variation: int = 0
) -> list[list[Span]]:
    """The lines in as few slices as fit the limit, evenly sized, with neighbours together.

    Only a single line can be over the limit, alone in its slice. Each variation cuts and groups
    differently, so that a further pass sees the code in other company.
    """
    ordered = merge(workspace.clip(span) for span in spans)
    first_share = 1.0
    if variation and ordered:
        # Starting partway into the first slice moves every boundary after it.
        first_share = 0.25 + variation * GOLDEN_RATIO % 1 / 2
        total = sum(_cost(span, workspace) for span in ordered)
        skipped = math.ceil(first_share * len(ordered) * min(1, limit_bytes / total))
        ordered = ordered[skipped:] + ordered[:skipped]
    pieces = [
        piece for span in ordered for piece in _split(span, workspace, limit_bytes, first_share)
    ]
    costs = [_cost(piece, workspace) for piece in pieces]
    # The least capacity that needs no more slices than the limit does evens them out.
    fewest = len(_pack(costs, limit_bytes))
    capacities = range(max(0, limit_bytes))
    capacity = bisect_right(capacities, False, key=lambda size: len(_pack(costs, size)) <= fewest)
    return [merge(pieces[index] for index in group) for group in _pack(costs, capacity)]


def _cost(span: Span, workspace: Workspace) -> int:
    return workspace.size(span) + len(span.path.encode()) + HEADER_BYTES


def _split(span: Span, workspace: Workspace, limit: int, first_share: float) -> list[Span]:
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
        pieces.append(Span(span.path, start, end))
        fresh = end + 1
        start = fresh - min(OVERLAP_LINES, pieces[-1].lines // 4)
        if cost(start, fresh) > limit:
            start = fresh
    return [*pieces, Span(span.path, start, span.end)]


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

"""Ranges of lines, and the set arithmetic that coverage rests on."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    """Lines of a file, from 1, both ends included. An empty file's span is 1 to 0."""

    path: str
    start: int
    end: int

    @property
    def lines(self) -> int:
        return max(0, self.end - self.start + 1)


def merge(spans: Iterable[Span]) -> list[Span]:
    """The same lines in order, with spans that touch or overlap joined."""
    merged: list[Span] = []
    for span in sorted(span for span in spans if span.lines):
        if merged and merged[-1].path == span.path and span.start <= merged[-1].end + 1:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def by_path(spans: Iterable[Span]) -> dict[str, list[Span]]:
    grouped = defaultdict(list)
    for span in merge(spans):
        grouped[span.path].append(span)
    return dict(grouped)


def subtract(spans: Iterable[Span], taken: Iterable[Span]) -> list[Span]:
    holes = by_path(taken)
    left = []
    for path, start, end in merge(spans):
        for hole in holes.get(path, ()):
            if hole.end >= start and hole.start <= end:
                left.append(Span(path, start, hole.start - 1))
                start = hole.end + 1
        left.append(Span(path, start, end))
    return [span for span in left if span.lines]


def intersect(a: Iterable[Span], b: Iterable[Span]) -> list[Span]:
    others = by_path(b)
    return merge(
        Span(span.path, max(span.start, other.start), min(span.end, other.end))
        for span in merge(a)
        for other in others.get(span.path, ())
    )


def count_lines(spans: Iterable[Span]) -> int:
    return sum(span.lines for span in merge(spans))


def describe(spans: Iterable[Span]) -> str:
    return ", ".join(f"{span.path}:{span.start}-{span.end}" for span in spans)

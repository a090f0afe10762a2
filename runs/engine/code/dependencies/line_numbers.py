"""Finds the lines of what a parser has read."""

import re


def line_of(pattern: str, lines: list[str]) -> int:
    """Where the text is not found, the first line stands in."""
    search = re.compile(pattern).search
    return next((number for number, line in enumerate(lines, 1) if search(line)), 1)


def first_lines(pattern: str, lines: list[str], start: int = 1) -> dict[str, int]:
    """Parsers give no line numbers. This finds, in one pass, where each captured text first is."""
    first: dict[str, int] = {}
    find = re.compile(pattern).finditer
    for number, line in enumerate(lines[start - 1 :], start):
        for found in find(line):
            first.setdefault("".join(found.groups("")), number)
    return first

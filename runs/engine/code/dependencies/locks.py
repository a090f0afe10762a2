"""Python's and Rust's lock files. Their layout is fixed, so they can be read line by line."""

import re
from collections.abc import Iterator

from runs.engine.code.dependencies.mention import Mention


def package_tables(lines: list[str]) -> Iterator[Mention]:
    """uv, Poetry, PDM and Cargo."""
    for mention in _entries(lines, r'name = "([^"]+)"', r'version = "([^"]+)"'):
        source = "".join(lines[mention.end : mention.end + 1])
        if not re.match(r"source = \{ (editable|virtual)", source):
            yield mention


def pipfile_lock(lines: list[str]) -> Iterator[Mention]:
    # The version comes after a long list of hashes.
    for mention in _entries(lines, r'\s*"([^"]+)": \{', r'\s*"version": "(?:==)?(\d[^"]*)"'):
        yield mention._replace(end=mention.start)


def _entries(lines: list[str], opening: str, version: str) -> Iterator[Mention]:
    """Each line that opens an entry, with the first version that follows it."""
    name, start = "", 0
    for number, line in enumerate(lines, 1):
        if opened := re.match(opening, line):
            name, start = opened[1], number
        elif name and (found := re.match(version, line)):
            yield Mention(name, start, number, found[1])
            name = ""

"""Lock files. Tools write them in a fixed layout, so they can be read line by line."""

import re
from collections.abc import Iterator

from runs.engine.code.dependencies.mention import Mention

# Atomic groups and possessive repeats keep these patterns linear in the length of a line.
JSON_KEY = r'\s*"(?>[^"]*node_modules/|)([^"]+)": \{'
INSTALLED_KEY = r'\s*"(?>[^"]*node_modules/)([^"]+)": \{'
JSON_VERSION = r'\s*"version": "(?:==|npm:(?>[^"]*@))?(\d[^"]*)"'


def package_tables(lines: list[str]) -> Iterator[Mention]:
    """uv, Poetry, PDM and Cargo."""
    for mention in _entries(lines, r'name = "([^"]+)"', r'version = "([^"]+)"'):
        source = "".join(lines[mention.end : mention.end + 1])
        if not re.match(r"source = \{ (editable|virtual)", source):
            yield mention


def package_lock(lines: list[str]) -> Iterator[Mention]:
    if any('"node_modules/' in line for line in lines):
        return _entries(lines, INSTALLED_KEY, JSON_VERSION, r'\s*".*": \{')
    return _entries(lines, JSON_KEY, JSON_VERSION)


def pipfile_lock(lines: list[str]) -> Iterator[Mention]:
    # The version comes after a long list of hashes.
    for mention in _entries(lines, JSON_KEY, JSON_VERSION):
        yield mention._replace(end=mention.start)


def yarn_lock(lines: list[str]) -> Iterator[Mention]:
    return _entries(lines, r'"?(@?[^@\s"]+)@(?!workspace:).*:$', r'  version:? "?([^"\s]+)', r"\S")


def pnpm_lock(lines: list[str]) -> Iterator[Mention]:
    section = ""
    for number, line in enumerate(lines, 1):
        if line[:1].isalpha():
            section = line
        found = re.match(r"  '?/?((?:@[^/@\s]+/)?[^/@\s']+)[@/](\d[^(_':\s]*+).*:", line)
        if found and section == "packages:":
            yield Mention(found[1], number, number, found[2])


def _entries(
    lines: list[str], opening: str, version: str, closing: str = "$^"
) -> Iterator[Mention]:
    """Each line that opens an entry, with the first version that follows it."""
    name, start = "", 0
    for number, line in enumerate(lines, 1):
        if opened := re.match(opening, line):
            name, start = opened[1], number
        elif name and (found := re.match(version, line)):
            yield Mention(name, start, number, found[1])
            name = ""
        elif line and re.match(closing, line):
            name = ""

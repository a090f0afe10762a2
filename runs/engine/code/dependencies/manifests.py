"""The files in which people declare dependencies."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from runs.engine.code.dependencies.mention import Mention

# Possessive, or the two runs of spaces would be tried at every split.
REQUIREMENT = re.compile(
    r"\s*([A-Za-z0-9][\w.-]*)\s*+(?:\[[^\]]*\])?\s*+"
    r"(?:\(?===?\s*([\w.+!-]+)(?![\w.*])|[<>~!=@;#(\\]|$)"
)
GO_REQUIREMENT = re.compile(r'(?:require\s+)?"?([^\s"]+)"?\s+v(\S+)')
# Up to the next quote, which the file may have escaped.
STRING_START = r"""["']([^"'\\]*)(?=["'\\])"""
JSON_KEY = r'"([^"]*)"\s*:'
TOML_NAME = r"""(?:"([^"]*)"|'([^']*)'|([\w-]+))"""
TOML_KEY = rf"^\s*{TOML_NAME}\s*[=.]|dependencies\.{TOML_NAME}\]"
NPM_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
CARGO_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies")


def requirements(lines: list[str]) -> Iterator[Mention]:
    for number, line in enumerate(lines, 1):
        if found := REQUIREMENT.match(line):
            yield Mention(found[1], number, number, found[2] or "", is_direct=True)


def pyproject(lines: list[str]) -> Iterator[Mention]:
    data = tomllib.loads("\n".join(lines))
    project, tool = data.get("project", {}), data.get("tool", {})
    groups = [
        project.get("dependencies", []),
        *project.get("optional-dependencies", {}).values(),
        *data.get("dependency-groups", {}).values(),
        tool.get("uv", {}).get("dev-dependencies", []),
    ]
    strings = _first_lines(STRING_START, lines)
    for requirement in dict.fromkeys(r for group in groups for r in group if isinstance(r, str)):
        if (found := REQUIREMENT.match(requirement)) and found[1] != project.get("name"):
            line = strings.get(re.split(r"[\"'\\]", requirement)[0], 1)
            yield Mention(found[1], line, line, found[2] or "", is_direct=True)
    poetry = tool.get("poetry", {})
    tables = [poetry.get("dependencies", {}), poetry.get("dev-dependencies", {})]
    tables += [group.get("dependencies", {}) for group in poetry.get("group", {}).values()]
    yield from (mention for mention in _toml_keys(tables, lines) if mention.name != "python")


def pipfile(lines: list[str]) -> Iterator[Mention]:
    data = tomllib.loads("\n".join(lines))
    return _toml_keys([data.get("packages", {}), data.get("dev-packages", {})], lines)


def cargo_toml(lines: list[str]) -> Iterator[Mention]:
    data = tomllib.loads("\n".join(lines))
    owners = [data, data.get("workspace", {}), *data.get("target", {}).values()]
    return _toml_keys([owner.get(name, {}) for owner in owners for name in CARGO_SECTIONS], lines)


def package_json(lines: list[str]) -> Iterator[Mention]:
    data = json.loads("\n".join(lines))
    for section in NPM_SECTIONS:
        after = _line_of(f'"{section}"', lines)
        keys = _first_lines(JSON_KEY, lines, after)
        for name, wanted in (data.get(section) or {}).items():
            line = keys.get(name, after)
            exact = wanted if re.fullmatch(r"\d+\.\d+\.\d\S*", wanted) else ""
            yield Mention(name, line, line, exact, is_direct=True)


def go_mod(lines: list[str]) -> Iterator[Mention]:
    """It is the lock file too: go.sum holds only checksums."""
    block = ""
    for number, line in enumerate(map(str.strip, lines), 1):
        if opening := re.match(r"(\w+)\s*\($|\)", line):
            block = opening[1] or ""
        is_required = (block or line.partition(" ")[0]) == "require" and not line.startswith("//")
        if is_required and (found := GO_REQUIREMENT.match(line)):
            yield Mention(found[1], number, number, found[2], "// indirect" not in line)


def _toml_keys(tables: Iterable[dict[str, Any]], lines: list[str]) -> Iterator[Mention]:
    after = _line_of(r"^\s*\[.*(dependencies|packages)", lines)
    keys = _first_lines(TOML_KEY, lines, after)
    headers = {number for number, line in enumerate(lines, 1) if line.lstrip().startswith("[")}
    for key, wanted in {key: value for table in tables for key, value in table.items()}.items():
        line = end = keys.get(key, after)
        if line in headers and isinstance(wanted, dict):
            end = min(len(lines), line + len(wanted))
        # Cargo lets a crate be known under another name.
        real_name = wanted.get("package") if isinstance(wanted, dict) else None
        yield Mention(real_name if isinstance(real_name, str) else key, line, end, is_direct=True)


def _line_of(pattern: str, lines: list[str]) -> int:
    """Where the text is not found, the first line stands in."""
    search = re.compile(pattern).search
    return next((number for number, line in enumerate(lines, 1) if search(line)), 1)


def _first_lines(pattern: str, lines: list[str], start: int = 1) -> dict[str, int]:
    """Parsers give no line numbers. This finds, in one pass, where each captured text first is."""
    first: dict[str, int] = {}
    find = re.compile(pattern).finditer
    for number, line in enumerate(lines[start - 1 :], start):
        for found in find(line):
            first.setdefault("".join(found.groups("")), number)
    return first

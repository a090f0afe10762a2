"""The files in which people declare Python's and Rust's dependencies."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from runs.engine.code.dependencies.line_numbers import first_lines, line_of
from runs.engine.code.dependencies.mention import Mention

# Possessive, or the two runs of spaces would be tried at every split.
REQUIREMENT = re.compile(
    r"\s*([A-Za-z0-9][\w.-]*)\s*+(?:\[[^\]]*\])?\s*+"
    r"(?:\(?===?\s*([\w.+!-]+)(?![\w.*])|[<>~!=@;#(\\]|$)"
)
# Up to the next quote, which the file may have escaped.
STRING_START = r"""["']([^"'\\]*)(?=["'\\])"""
TOML_NAME = r"""(?:"([^"]*)"|'([^']*)'|([\w-]+))"""
TOML_KEY = rf"^\s*{TOML_NAME}\s*[=.]|dependencies\.{TOML_NAME}\]"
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
    strings = first_lines(STRING_START, lines)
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


def _toml_keys(tables: Iterable[dict[str, Any]], lines: list[str]) -> Iterator[Mention]:
    after = line_of(r"^\s*\[.*(dependencies|packages)", lines)
    keys = first_lines(TOML_KEY, lines, after)
    headers = {number for number, line in enumerate(lines, 1) if line.lstrip().startswith("[")}
    for key, wanted in {key: value for table in tables for key, value in table.items()}.items():
        line = end = keys.get(key, after)
        if line in headers and isinstance(wanted, dict):
            end = min(len(lines), line + len(wanted))
        # Cargo lets a crate be known under another name.
        real_name = wanted.get("package") if isinstance(wanted, dict) else None
        yield Mention(real_name if isinstance(real_name, str) else key, line, end, is_direct=True)

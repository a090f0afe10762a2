"""The files in which people declare dependencies."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from runs.engine.code.dependencies.mention import Mention

REQUIREMENT = re.compile(
    r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:\(?===?\s*([\w.+!-]+)(?![\w.*])|[<>~!=@;#(\\]|$)"
)
GO_REQUIREMENT = re.compile(r'(?:require\s+)?"?([^\s"]+)"?\s+v(\S+)')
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
    for requirement in dict.fromkeys(r for group in groups for r in group if isinstance(r, str)):
        if (found := REQUIREMENT.match(requirement)) and found[1] != project.get("name"):
            # Up to the first quote, which the file may have escaped.
            written = re.escape(re.split("[\"']", requirement)[0])
            line = _line_of(rf"[\"']{written}[\\\"']", lines)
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
        for name, wanted in (data.get(section) or {}).items():
            after = _line_of(f'"{section}"', lines)
            line = _line_of(rf'"{re.escape(name)}"\s*:', lines, after)
            exact = wanted if re.fullmatch(r"\d+\.\d+\.\d+\S*", wanted) else ""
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
    for key, wanted in {key: value for table in tables for key, value in table.items()}.items():
        name = rf"[\"']?{re.escape(key)}[\"']?"
        line = _line_of(rf"^\s*{name}\s*[=.]|dependencies\.{name}\]", lines, after)
        end = line
        if lines[line - 1].lstrip().startswith("[") and isinstance(wanted, dict):
            end = min(len(lines), line + len(wanted))
        # Cargo lets a crate be known under another name.
        real_name = wanted.get("package", key) if isinstance(wanted, dict) else key
        yield Mention(real_name, line, end, is_direct=True)


def _line_of(pattern: str, lines: list[str], start: int = 1) -> int:
    """Parsers give no line numbers. Where the text is not found, the search's start stands in."""
    search = re.compile(pattern).search
    return next((n for n in range(start, len(lines) + 1) if search(lines[n - 1])), start)

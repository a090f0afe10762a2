"""The files of npm, Yarn and pnpm. A package that is installed under an alias gets its own name."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runs.engine.code.dependencies.line_numbers import first_lines, line_of
from runs.engine.code.dependencies.mention import Mention

SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
# Possessive repeats keep these patterns linear in the length of a line.
NAME = r"(?:@[^/@\s]++/)?[^/@\s]++"
# Yarn also writes "npm:" before a plain range, which no name is mistaken for.
ALIAS = re.compile(rf"npm:(?=[@A-Za-z]|[\w.-]++@)({NAME})(?:@(.*))?$")
EXACT = re.compile(r"(?:npm:)?[=v]?(\d++\.\d++\.\d\S*+)$")
DESCRIPTOR = re.compile(rf"({NAME})@(.*)")
# What comes from a folder holds no published version, whatever version it gives itself.
LOCAL = ("file:", "link:", "portal:")
# /name/1.0 or host/name/1.0 in the oldest format, then /name@1.0, and now name@1.0.
PNPM_KEYS = (
    re.compile(rf"/?({NAME})@(\d[^(_]*+)"),
    re.compile(rf"[^/@]*+/({NAME})/(\d++\.[^(_/]*+)(?!/)"),
)
FIELD = re.compile(r"""["']?(name|version|resolution)["']?[:\s]\s*+["']?([^"'\s,]++)""")


class Field(NamedTuple):
    value: str
    line: int


class Entry(NamedTuple):
    key: str
    line: int
    fields: dict[str, Field]

    def mention(self, name: str, version: str, *shown: str) -> Mention:
        """From its key to the last of the fields that must be shown."""
        end = max((self.fields[f].line for f in shown if f in self.fields), default=self.line)
        return Mention(name, self.line, end, version)

    def get(self, field: str) -> str:
        return self.fields[field].value if field in self.fields else ""


def package_json(lines: list[str]) -> Iterator[Mention]:
    data = json.loads("\n".join(lines))
    for section in SECTIONS:
        after = line_of(f'"{section}"', lines)
        keys = first_lines(r'"([^"]*)"\s*:', lines, after)
        for key, specifier in (data.get(section) or {}).items():
            line = keys.get(key, after)
            name, wanted = _unaliased(key, specifier)
            exact = EXACT.match(wanted)
            yield Mention(name, line, line, exact[1] if exact else "", is_direct=True)


def package_lock(lines: list[str]) -> Iterator[Mention]:
    if any('"lockfileVersion"' in line and "{" in line for line in lines):
        raise ValueError("it is minified. Give it one key to a line, as npm writes it")
    entries = _json_entries(lines)
    # The second format repeats its packages in the layout of the first.
    by_folder = any("node_modules/" in entry.key for entry in entries)
    for entry in entries:
        _, folder, key = entry.key.rpartition("node_modules/")
        name, version = _unaliased(entry.get("name") or key, entry.get("version"))
        if key and bool(folder) == by_folder and version[:1].isdigit():
            yield entry.mention(name, version, "name", "version")


def yarn_lock(lines: list[str]) -> Iterator[Mention]:
    for entry in _indented_entries(enumerate(lines, 1), ""):
        # Berry says what an entry resolved to. Classic gives only the ways it was asked for.
        texts = (entry.get("resolution") or entry.key).split(",")
        asked = [
            found.groups() for text in texts if (found := DESCRIPTOR.match(text.strip(" \"'")))
        ]
        if not asked or not entry.get("version"):
            continue
        key, specifier = next((pair for pair in asked if ALIAS.match(pair[1])), asked[0])
        if not specifier.startswith("workspace:"):
            name, _ = _unaliased(key, specifier)
            version = "" if specifier.startswith(LOCAL) else entry.get("version")
            yield entry.mention(name, version, "version", "" if name in entry.key else "resolution")


def pnpm_lock(lines: list[str]) -> Iterator[Mention]:
    """Its packages are listed by their own names, whatever they are installed as."""
    for entry in _indented_entries(_section("packages", lines), "  "):
        # One from git, a tarball or a folder has fields for what its key does not say.
        if version := entry.get("version"):
            described = DESCRIPTOR.match(entry.key)
            name, origin = described.groups() if described else ("", entry.key)
            if name := entry.get("name") or name:
                is_local = entry.key.startswith(LOCAL) or origin.startswith(LOCAL)
                yield entry.mention(name, "" if is_local else version, "name", "version")
        elif found := next(filter(None, (key.match(entry.key) for key in PNPM_KEYS)), None):
            yield entry.mention(found[1], found[2])


def _unaliased(name: str, specifier: str) -> tuple[str, str]:
    alias = ALIAS.match(specifier)
    return (alias[1], alias[2] or "") if alias else (name, specifier)


def _section(name: str, lines: list[str]) -> Iterator[tuple[int, str]]:
    section = ""
    for number, line in enumerate(lines, 1):
        if heading := re.match(r"""["']?(\w++)["']?:""", line):
            section = heading[1]
        if section == name:
            yield number, line


def _indented_entries(lines: Iterable[tuple[int, str]], indent: str) -> list[Entry]:
    """Each key at this indent, with the fields that are one level in."""
    entries = []
    # A key of over 1,024 characters follows a question mark, and has its colon on the next line.
    opening = re.compile(rf"{indent}(?:\? (.+)|([^\s#:].*):(?: \{{.*)?$)")
    inner = re.compile(rf"{indent}[ :] ")
    for number, line in lines:
        if key := opening.match(line.rstrip()):
            entries.append(Entry((key[1] or key[2]).strip("\"'"), number, {}))
        elif entries and (at := inner.match(line)) and (field := FIELD.match(line, at.end())):
            entries[-1].fields.setdefault(field[1], Field(field[2], number))
    return entries


def _json_entries(lines: list[str]) -> list[Entry]:
    """Each object that opens on a line of its own, with the fields that are directly in it."""
    entries, within = [], []
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.endswith("{"):
            key = re.match(r'"([^"]*+)"', line)
            within.append(Entry(key[1] if key else "", number, {}))
            entries.append(within[-1])
        elif within and line.startswith("}"):
            within.pop()
        elif within and (field := FIELD.match(line)):
            within[-1].fields.setdefault(field[1], Field(field[2], number))
    # These list what a package asks for, which may be the package that is called "version".
    return [entry for entry in entries if entry.key not in (*SECTIONS, "requires")]

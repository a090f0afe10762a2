"""go.mod, which is the lock file too: go.sum holds only checksums."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runs.engine.code.dependencies.mention import Mention

WORD = r'"[^"]*"|//.*|=>|[()]|(?:(?!//|=>)[^\s()])+'
# Before this release of Go, the file need not list the modules that are needed indirectly.
LISTS_EVERY_MODULE = (1, 17)


class Directive(NamedTuple):
    verb: str
    words: list[str]
    comment: str
    line: int


def go_mod(lines: list[str]) -> Iterator[Mention]:
    """Each module as it is built: where one is replaced, the module that takes its place."""
    required = []
    # By module and version. No version stands for all of them.
    replacements: dict[tuple[str, ...], Mention] = {}
    release: tuple[int, ...] = ()
    for verb, words, comment, line in _directives(lines):
        match verb, words:
            case "go", [version]:
                release = tuple(map(int, re.findall(r"\d+", version)))
            case "require", [module, version]:
                is_direct = not re.match(r"//\s*indirect\s*(;|$)", comment)
                required.append(Mention(module, line, line, version.removeprefix("v"), is_direct))
            case "replace", [*old, "=>", module, version] if old:
                replacements[_key(old)] = Mention(module, line, line, version.removeprefix("v"))
            case "replace", [*old, "=>", _] if old:
                # A folder holds no published version, so no advisory can be matched to it.
                replacements[_key(old)] = Mention(old[0], line, line)
    for wanted in required:
        new = replacements.get((wanted.name, wanted.version)) or replacements.get((wanted.name,))
        if new:
            yield from (wanted._replace(name=new.name, version=new.version), new)
        else:
            yield wanted
    if release < LISTS_EVERY_MODULE:
        listed = {wanted.name for wanted in required}
        yield from (new for old, new in replacements.items() if old[0] not in listed)


def _key(words: list[str]) -> tuple[str, ...]:
    module, *versions = words
    return module, *(version.removeprefix("v") for version in versions)


def _directives(lines: list[str]) -> Iterator[Directive]:
    """A line within a block takes that block's verb."""
    block = ""
    for number, line in enumerate(lines, 1):
        words = re.findall(WORD, line)
        comment = words.pop() if words and words[-1].startswith("//") else ""
        words = [word.strip('"') for word in words]
        match words:
            case [verb, "("]:
                block = verb
            case [")"]:
                block = ""
            case [_, *_] if block:
                yield Directive(block, words, comment, number)
            case [verb, *rest]:
                yield Directive(verb, rest, comment, number)

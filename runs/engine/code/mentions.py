"""Finds the files, folders and globs that a piece of prose names."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from runs.engine.code.globs import is_glob, matching
from runs.engine.code.workspace import Workspace

EMPHASIS = re.compile(r"(?<![\w/*.])(\*\*?)(\.?\w[^*\n]*?[\w/:])\1(?![\w/*]|\.\w)")
NAME_START = re.compile(r"(?<![\w/.*-])\S")
ROOT = re.compile(r"\.?/")
PIECE = re.compile(r"\w+|.", re.DOTALL)
NAME_GOES_ON = re.compile(r"[\w*/]|[.-][\w*{]|\{")
LOOSE_NAME = re.compile(r"(?:[\w./*?@+-]|\{[^{}\n]*\})+")
CALLED_A_PATH = re.compile(r" (?:folder|directory|dir|package|file|script)\b")
QUOTES = ("`", '"', "'")


class Mention(NamedTuple):
    paths: list[str]
    start: int
    end: int


def plain(text: str) -> str:
    """The prose without Markdown's emphasis or escapes, and with forward slashes."""
    return EMPHASIS.sub(r"\2", text.replace("\\_", "_")).replace("\\", "/")


def is_ordinary_word(name: str) -> bool:
    return name.isalpha() and name.islower()


def mentions(text: str, workspace: Workspace) -> Iterator[Mention]:
    position = 0
    while found := NAME_START.search(text, position):
        start = found.start()
        mention = _exact(text, start, workspace) or _loose(text, start, workspace)
        if mention and mention.paths:
            yield mention
        position = mention.end if mention else start + 1


def _exact(text: str, start: int, workspace: Workspace) -> Mention | None:
    """The longest full path, or glob under one, that starts here, whatever characters it has."""
    root = ROOT.match(text, start)
    first = root.end() if root else start
    longest = None
    for end in _ends_of_prefixes(text, first, workspace.paths):
        name = text[first:end]
        if name.endswith("/") and (rest := LOOSE_NAME.match(text, end)):
            glob = name + rest[0].rstrip(".?")
            if is_glob(rest[0].rstrip(".?")):
                return Mention(matching(glob, workspace.paths), start, rest.end())
        is_known = name in workspace or name.removesuffix("/") + "/" in workspace.folders
        if is_known and not NAME_GOES_ON.match(text, end):
            longest = end
    if longest is None:
        return None
    name = text[first:longest]
    if name in workspace:
        paths, could_be_prose = [name], is_ordinary_word(name)
    else:
        paths, could_be_prose = workspace.under(name), name.isalpha()
    if could_be_prose and not root and not _is_set_off(text, start, longest):
        return None
    return Mention(paths, start, longest)


def _ends_of_prefixes(text: str, start: int, paths: list[str]) -> Iterator[int]:
    """Each end for which some path starts with text[start:end]."""
    for piece in PIECE.finditer(text, start):
        prefix = text[start : piece.end()]
        index = bisect_left(paths, prefix)
        if index == len(paths) or not paths[index].startswith(prefix):
            return
        yield piece.end()


def _is_set_off(text: str, start: int, end: int) -> bool:
    quoted = text[start - 1 : start] in QUOTES and text[end : end + 1] in QUOTES
    return quoted or bool(CALLED_A_PATH.match(text, end)) or text.strip() == text[start:end]


def _loose(text: str, start: int, workspace: Workspace) -> Mention | None:
    """A glob, or the unique ending of a path."""
    word = LOOSE_NAME.match(text, start)
    if word is None:
        return None
    name = word[0].rstrip(".?-")
    paths = []
    if is_glob(name):
        # A bullet, a product or a C comment is no glob.
        if re.search(r"\w|^\./|^\*\*/", name):
            paths = matching(name, workspace.paths)
    elif name == "./":
        paths = workspace.paths
    elif ("." in name or "/" in name) and name.strip("./"):
        file = None if name.endswith("/") else workspace.resolve(name)
        paths = [file] if file else workspace.under(name)
    return Mention(paths, start, start + len(name)) if name else None

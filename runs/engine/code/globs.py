"""Globs as models write them: *, **, ? and {a,b}. Square brackets are part of a name."""

import re
from collections.abc import Sequence

import re2

from runs.engine.code.paths import starting_with, tidy

WILDCARD = re.compile(r"(\*\*/|\*\*|\*|\?|\{[^{}]*,[^{}]*\})")
MEANINGS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
MAX_GLOB = 2000


def is_glob(name: str) -> bool:
    return len(name) <= MAX_GLOB and WILDCARD.search(name) is not None


def matching(glob: str, paths: Sequence[str]) -> list[str]:
    """Those of the sorted paths that match. A glob with no slash matches at any depth."""
    pattern = tidy(glob) + ("/**" if glob.endswith("/") else "")
    if "/" not in glob:
        pattern = "**/" + pattern
    candidates = starting_with(paths, WILDCARD.split(pattern)[0])
    options = re2.Options()
    options.never_nl = True
    regex = re2.compile(f"(?m)^{_translate(pattern)}$".encode(errors="replace"), options)
    found = regex.findall("\n".join(candidates).encode())
    return [path.decode() for path in found if path]


def _translate(pattern: str) -> str:
    regex = ""
    for piece in WILDCARD.split(pattern):
        if piece in MEANINGS:
            regex += MEANINGS[piece]
        elif WILDCARD.fullmatch(piece):
            choices = [_translate(choice.strip()) for choice in piece[1:-1].split(",")]
            regex += f"(?:{'|'.join(choices)})"
        else:
            regex += re2.escape(piece.encode(errors="replace")).decode()
    return regex

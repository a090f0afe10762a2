"""The paths of a workspace: relative, with forward slashes, and safe to print."""

import re
from bisect import bisect_left
from collections.abc import Container, Sequence

# Controls, the characters that break or reorder a line, and bytes that were not UTF-8.
UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(name: str, taken: Container[str] = ()) -> str:
    """A name from the disk, percent-escaped where it could forge a line or fail to be stored."""
    shown = UNPRINTABLE.sub(_escape, name)
    while shown != name and shown in taken:
        shown += "~"
    return shown


def _escape(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode(errors="surrogateescape"))


def stays_inside(path: str) -> bool:
    """Whether a path is relative, and neither climbs out of its folder nor enters .git."""
    parts = re.split(r"[/\\]", path.lower())
    return {"", ".", "..", ".git"}.isdisjoint(parts)


def tidy(name: str) -> str:
    """A path as a model wrote it, without its quotes, backslashes or leading ./ and /."""
    parts = name.strip().strip("`'\"").strip().replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", "."))


def parents(path: str) -> list[str]:
    """The folders above a path, outermost first, each with its trailing slash."""
    return [path[: slash.end()] for slash in re.finditer("/", path)]


def starting_with(paths: Sequence[str], prefix: str) -> Sequence[str]:
    """Those of the sorted paths that start with the prefix."""
    return paths[bisect_left(paths, prefix) : bisect_left(paths, prefix + "\U0010ffff")]

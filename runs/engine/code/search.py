"""grep over a workspace. re2 takes linear time, whatever pattern a model sends."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from posixpath import splitext
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, proxy

import re2

from runs.engine.code.globs import is_glob, matching
from runs.engine.code.workspace import Workspace
from runs.errors import InputError

LINE_BYTES = 240
MOST_COUNTED = 10_000
CACHED_SEARCHES = 256


class Hit(NamedTuple):
    path: str
    line: int
    text: str


class Matches(NamedTuple):
    hits: list[Hit]
    total: int  # Matching lines, those past the limit too.
    hidden: int = 0  # Matching lines in hidden files, which `total` leaves out.

    @property
    def more(self) -> bool:
        """Whether counting stopped early, so that `total` is only a floor."""
        return self.total >= MOST_COUNTED


_searchers: WeakKeyDictionary[Workspace, Callable[..., Matches]] = WeakKeyDictionary()
_holders: WeakKeyDictionary[Workspace, dict[tuple[int, bytes], list[str]]] = WeakKeyDictionary()


def search(
    workspace: Workspace,
    pattern: str,
    under: str = "",
    ignore_case: bool = False,
    limit: int = 100,
    hidden: frozenset[str] = frozenset(),
) -> Matches:
    """The lines that match, in a folder, a file or a glob if `under` names one.

    Those in hidden files are only counted, unless `under` names no other file.
    """
    if workspace not in _searchers:
        # Through a proxy, or the cache would keep a finished run's source in memory.
        _searchers[workspace] = lru_cache(CACHED_SEARCHES)(partial(_search, proxy(workspace)))
    found = _searchers[workspace](workspace.version, pattern, under, ignore_case, limit, hidden)
    return found._replace(hits=list(found.hits))


def lines_naming(workspace: Workspace, filename: str) -> Iterator[tuple[str, int]]:
    """The path and number of each line that holds a file's name."""
    # Names are many and their endings few, so the whole source is read once for each ending.
    ending, name = (splitext(filename)[1] or filename).encode(), filename.encode()
    known, key = _holders.setdefault(workspace, {}), (workspace.version, ending)
    if key not in known:
        known[key] = [path for path in workspace.paths if ending in workspace.utf8(path)]
    for path in known[key]:
        if name in (text := workspace.utf8(path)):
            yield from ((path, n) for n, line in enumerate(text.split(b"\n"), 1) if name in line)


def _search(
    workspace: Workspace,
    _version: int,
    pattern: str,
    under: str,
    ignore_case: bool,
    limit: int,
    hidden: frozenset[str],
) -> Matches:
    regex = _compile(pattern, ignore_case)
    hits: list[Hit] = []
    total = unseen = 0
    paths = files_under(workspace, under)
    if hidden.issuperset(paths):
        hidden = frozenset()
    for path in paths:
        text = workspace.utf8(path)
        if path in hidden:
            positions = islice(_first_match_of_each_line(regex, text), MOST_COUNTED - unseen)
            unseen += len(list(positions))
            continue
        line, counted = 1, 0
        for position in _first_match_of_each_line(regex, text):
            total += 1
            if len(hits) < limit:
                line += text.count(b"\n", counted, position)
                counted = position
                hits.append(Hit(path, line, _line_around(text, position)))
            if total == MOST_COUNTED:
                return Matches(hits, total, unseen)
    return Matches(hits, total, unseen)


def _compile(pattern: str, ignore_case: bool) -> Any:
    if not pattern:
        raise InputError("The pattern is empty. Give a regular expression to search for.")
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.never_nl = True
    options.case_sensitive = not ignore_case
    try:
        return re2.compile(b"(?m)" + pattern.encode(errors="replace"), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise InputError(
            f"Bad pattern: {reason}. The syntax is RE2's: no lookaround or backreferences, "
            "and a literal bracket needs a backslash."
        ) from None


def files_under(workspace: Workspace, under: str) -> list[str]:
    if under in workspace:
        return [under]
    if paths := workspace.under(under):
        return paths
    if path := workspace.resolve(under):
        return [path]
    if is_glob(under):
        return matching(under, workspace.paths)
    if under:
        raise InputError(f"There is no file or folder {under!r}. Leave it out to search them all.")
    return []


def _first_match_of_each_line(regex: Any, text: bytes) -> Iterator[int]:
    last = len(text) - text.endswith(b"\n")
    position = 0
    while position < len(text) and (match := regex.search(text, position, last)):
        yield match.start()
        position = (text.find(b"\n", match.start()) + 1) or len(text)


def _line_around(text: bytes, position: int) -> str:
    start = text.rfind(b"\n", 0, position) + 1
    end = text.find(b"\n", position)
    if end < 0:
        end = len(text)
    left = max(start, min(position - LINE_BYTES // 3, end - LINE_BYTES))
    right = min(end, left + LINE_BYTES)
    shown = text[left:right].decode(errors="ignore")
    return ("…" if left > start else "") + shown + ("…" if right < end else "")

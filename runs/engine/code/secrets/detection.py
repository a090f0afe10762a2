"""From files to their secrets: first each file by itself, then what they repeat of each other."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, takewhile

import re2

from runs.engine.code.secrets import kingfisher, named
from runs.engine.code.secrets.records import CONTINUED, COPY, Place, Secret, disjoint, placeholder
from runs.engine.code.secrets.values import is_distinctive
from runs.engine.code.workspace import Workspace

# One pattern holds no more.
VALUES_AT_ONCE = 500


def scan(files: Sequence[tuple[bytes, named.Syntax]]) -> list[list[Place]]:
    with ThreadPoolExecutor(1) as thread:
        by_format = thread.submit(kingfisher.find, [text for text, _ in files])
        by_name = [list(named.find(*file)) for file in files]
        return [disjoint(a + b) for a, b in zip(by_format.result(), by_name, strict=True)]


def secrets_in(workspace: Workspace, places: Mapping[str, list[Place]], key: bytes) -> list[Secret]:
    """Those at the places, and their copies. One value has one placeholder everywhere."""
    names: dict[bytes, str] = {}
    for path, own in places.items():
        for number, (start, end, kind) in enumerate(own):
            rest = () if kind == CONTINUED else islice(own, number + 1, None)
            more = sum(p.end - p.start for p in takewhile(lambda p: p.kind == CONTINUED, rest))
            value = workspace.utf8(path)[start:end]
            names.setdefault(value, placeholder(value, kind, end - start + more, key))
    copies: dict[str, list[Place]] = {}
    for path, place in _copies(workspace, list(filter(is_distinctive, names))):
        copies.setdefault(path, []).append(place)
    secrets = []
    for path in workspace.paths:
        for start, end, kind in disjoint([*places.get(path, ()), *copies.get(path, ())]):
            value = workspace.utf8(path)[start:end]
            name = names.get(value) or placeholder(value, kind, len(value), key)
            secrets.append(Secret(path, workspace.line_at(path, start), start, end, kind, name))
    return secrets


def _copies(workspace: Workspace, values: list[bytes]) -> Iterator[tuple[str, Place]]:
    options = re2.Options()
    options.longest_match, options.max_mem = True, 256 << 20
    for first in range(0, len(values), VALUES_AT_ONCE):
        either = b"|".join(map(re2.escape, values[first : first + VALUES_AT_ONCE]))
        pattern = re2.compile(either, options)
        for path in workspace.paths:
            text = workspace.utf8(path)
            for found in pattern.finditer(text):
                # What is called is code, even if a comment names it as a password.
                if not text.startswith(b"(", found.end()):
                    yield path, Place(found.start(), found.end(), COPY)

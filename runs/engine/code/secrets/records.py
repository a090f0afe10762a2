"""Where a secret stands, and the placeholder that takes its place."""

import hmac
import re
from collections.abc import Iterable
from typing import NamedTuple

from runs.engine.code.secrets.values import is_guessable

# Raise it after changing a rule, so that stored blobs are searched again.
VERSION = 2

# The kinds that a name or a position gives away. Any other is a format of its own.
PASSWORD, KEY, COPY = "password", "key", "copy"
# A later line of the secret before it.
CONTINUED = "continued"

PLACEHOLDER = re.compile(r"__SECRET_[a-z0-9_]{1,100}?_[0-9a-f]{8}__")


class Place(NamedTuple):
    """Offsets into a file's UTF-8 text. A place never spans lines."""

    start: int
    end: int
    kind: str


class Secret(NamedTuple):
    path: str
    line: int
    start: int
    end: int
    kind: str
    placeholder: str

    @property
    def has_format(self) -> bool:
        return self.kind not in (PASSWORD, KEY, COPY, CONTINUED)


def placeholder(value: bytes, kind: str, length: int, key: bytes) -> str:
    """One word, so that code still parses. Keyed, so that a provider cannot test a guess."""
    digest = hmac.digest(key, value, "sha256").hex()[:8]
    if kind == CONTINUED:
        return f"__SECRET_{kind}_{digest}__"
    return f"__SECRET_{kind}_{length}chars{'_guessable' * is_guessable(value)}_{digest}__"


def disjoint(places: Iterable[Place]) -> list[Place]:
    """In order. Those that overlap become one, of the most telling kind."""
    joined: list[Place] = []
    for place in sorted(places):
        if joined and place.start < (last := joined[-1]).end:
            kind = min(last.kind, place.kind, key=lambda k: (k == COPY, k in (PASSWORD, KEY)))
            joined[-1] = Place(last.start, max(last.end, place.end), kind)
        else:
            joined.append(place)
    return joined

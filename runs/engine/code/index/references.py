"""Reads the words of code that refer to something. Done on demand, since few are asked about."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from runs.engine.code.index.records import FileIndex

LETTER = rb"[\w$\x80-\xff]"
WORD = re.compile(LETTER + b"+")
ONLY_LETTERS = bytes(byte if WORD.match(bytes([byte])) else ord(" ") for byte in range(256))
# Matched against the text before a name, reversed. Besides . ?. &. -> and ::, there are
# PHP's 'Class@method' and [Class::class, 'method'].
RECEIVER = re.compile(
    rb"(?:\s*\.(?!\.)[?!&]?|>-\??|::|@(?=\w)|['\"]\s*,ssalc::)\s*(\)\(repus|" + LETTER + b"*)"
)
# In PHP a dot joins strings, and in Python `->` opens an annotation.
NOT_ACCESS = {"php": b".", "python": b">", "java": b">", "rust": b">", "ruby": b">"}
CALL = re.compile(rb"[?!]?(?:(?:::)?<[\w\s,.<>\[\]]{0,80}>)?[ \t]*\(")
LAST_OF_ARGUMENT = re.compile(rb"['\"]?\s*[,)\]]")
LOOK_BACK = 120


class Reference(NamedTuple):
    name: str
    offset: int
    # The word before the dot: None if there is no dot, and "" after an expression.
    receiver: str | None
    is_call: bool
    is_argument: bool


def words_in(utf8: bytes) -> set[str]:
    """As `WORD` finds them, in a third of the time."""
    return {word.decode() for word in set(utf8.translate(ONLY_LETTERS).split())}


def words_of_code(utf8: bytes, inert: list[int]) -> set[str]:
    """Every word that starts outside the inert ranges."""
    pieces = []
    for start, end in zip([0, *inert[1::2]], [*inert[::2], len(utf8)], strict=True):
        # Its last word may run on into the range that follows.
        last = WORD.match(utf8, end - 1)
        pieces.append(utf8[start : last.end() if last else end])
    return words_in(b" ".join(pieces))


def within(utf8: bytes, file: FileIndex, family: str, start: int, end: int) -> Iterator[Reference]:
    for word in WORD.finditer(utf8, start, end):
        if _is_code(file, word.start()):
            yield _reference(utf8, family, word)


def named(utf8: bytes, file: FileIndex, family: str, name: str) -> Iterator[Reference]:
    wanted = name.encode()
    at = -1
    while wanted and (at := utf8.find(wanted, at + 1)) >= 0:
        word = WORD.match(utf8, at)
        is_whole = not (at and WORD.match(utf8, at - 1, at))
        if word and word[0] == wanted and is_whole and _is_code(file, at):
            yield _reference(utf8, family, word)
        at = word.end() - 1 if word else at


def _is_code(file: FileIndex, offset: int) -> bool:
    return bisect_right(file.inert, offset) % 2 == 0


def _reference(utf8: bytes, family: str, word: re.Match[bytes]) -> Reference:
    start, end = word.span()
    access = RECEIVER.match(utf8[max(0, start - LOOK_BACK) : start][::-1])
    receiver = None
    if access and access[0].lstrip()[:1] != NOT_ACCESS.get(family):
        receiver = access[1][::-1].decode(errors="ignore").removesuffix("()")
    is_call = family == "ruby" or CALL.match(utf8, end) is not None
    is_argument = LAST_OF_ARGUMENT.match(utf8, end) is not None
    return Reference(word[0].decode(), start, receiver, is_call, is_argument)

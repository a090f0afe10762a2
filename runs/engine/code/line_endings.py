"""Saves new text in the manner of the file that it replaces."""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from runs.engine.code.lines import UTF16_MARKS, normalise
from runs.errors import InputError

WORD = re.compile(rb"[\w\x80-\xff]+")

# The ways in which a word is saved, by how it reads as UTF-8.
Spellings = dict[bytes, set[bytes]]


def restyle(old: bytes, text: str, strict: bool = False) -> bytes:
    """Unchanged lines keep their very bytes, and new ones take the file's usual line end.

    In a file that is not UTF-8, a word keeps the bytes that it had. With `strict`, a word whose
    bytes cannot be known is refused.
    """
    if old.startswith(UTF16_MARKS):
        raise InputError("This file is UTF-16, which a patch cannot change.")
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    saved = old.removeprefix(mark).splitlines(keepends=True)
    ends = Counter(line[len(line.rstrip(b"\r\n")) :] for line in saved)
    usual_end = next((end for end, _ in ends.most_common() if end), b"\n")
    before = normalise(old).splitlines(keepends=True)
    after = normalise(text.encode(errors="replace")).splitlines(keepends=True)
    in_file = {} if is_utf8(old) else _spellings(saved)
    lines = [mark]
    for tag, old_start, old_end, start, end in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            lines += saved[old_start:old_end]
            continue
        new = b"".join(after[start:end])
        if in_file:
            new = _respell(new, in_file | _spellings(saved[old_start:old_end]), strict)
        lines.append(new.replace(b"\n", usual_end))
    return b"".join(lines)


def is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data


def _spellings(lines: Sequence[bytes]) -> Spellings:
    spellings = defaultdict(set)
    for word in WORD.findall(b"".join(lines)):
        if not word.isascii():
            spellings[word.decode(errors="replace").encode()].add(word)
    return spellings


def _respell(new: bytes, spellings: Spellings, strict: bool) -> bytes:
    def as_saved(word: re.Match[bytes]) -> bytes:
        if len(known := spellings.get(word[0], set())) == 1:
            return min(known)
        if strict and not word[0].isascii():
            raise InputError(
                f"This file is not UTF-8, so there is no telling how to save {word[0].decode()!r} "
                "in it. Write ASCII, or leave that line as it is."
            )
        return word[0]

    return WORD.sub(as_saved, new)

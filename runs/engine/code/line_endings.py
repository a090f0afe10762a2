"""Saves new text in the manner of the file that it replaces."""

import codecs
from collections import Counter
from difflib import SequenceMatcher

from runs.engine.code.lines import UTF16_MARKS, normalise
from runs.errors import InputError


def restyle(old: bytes, text: str) -> bytes:
    """Unchanged lines keep their very bytes, and new ones take the file's usual line end."""
    if old.startswith(UTF16_MARKS):
        raise InputError("This file is UTF-16, which a patch cannot change.")
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    saved = old.removeprefix(mark).splitlines(keepends=True)
    ends = Counter(line[len(line.rstrip(b"\r\n")) :] for line in saved)
    usual_end = next((end for end, _ in ends.most_common() if end), b"\n")
    before = normalise(old).splitlines(keepends=True)
    after = normalise(text.encode(errors="replace")).splitlines(keepends=True)
    lines = [mark]
    for tag, old_start, old_end, start, end in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            lines += saved[old_start:old_end]
        else:
            lines += [line.replace(b"\n", usual_end) for line in after[start:end]]
    return b"".join(lines)

"""What counts as text, and as a line of it."""

import codecs
import re

from runs.engine.code.programs import is_program
from runs.text import decode

SAMPLE_BYTES = 8192
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
CONTROL_BYTES = bytes(set(range(32)) - set(b"\b\t\n\v\f\r\x1a\x1b"))
# Compressed data is about a tenth control bytes. A stray NUL must not hide a file of code.
BINARY_SHARE = 0.03
COMMENT = re.compile(rb"(?:#|//)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
# A film can be a .ts file too: each of its packets opens with a G.
VIDEO_PACKET_BYTES = 188


def is_binary(data: bytes, path: str) -> bool:
    """Code never is: it runs just as well with control bytes in a comment or a string."""
    sample = data[:SAMPLE_BYTES]
    is_film = path.lower().endswith("ts") and sample[::VIDEO_PACKET_BYTES].startswith(b"GGGG")
    if sample.startswith(b"#!") or (is_program(path) and not is_film):
        return False
    if sample.startswith(b"%PDF-") and path.lower().endswith((".pdf", ".ai")):
        return True
    if sample.startswith(UTF16_MARKS):
        sample = decode(sample).encode()
    return _is_noisy(sample) and _is_noisy(COMMENT.sub(b"", sample))


def _is_noisy(sample: bytes) -> bool:
    controls = len(sample) - len(sample.translate(None, CONTROL_BYTES))
    return controls > max(1, len(sample) * BINARY_SHARE)


def normalise(data: bytes) -> bytes:
    """The text as UTF-8 with LF line ends. A file already so is not copied."""
    if data.isascii() and b"\r" not in data and b"\0" not in data:
        return data
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
    normal = text.encode()
    return data if normal == data else normal


def split_lines(normal: bytes) -> list[str]:
    return normal.decode().removesuffix("\n").split("\n") if normal else []

"""What counts as text, and as a line of it."""

import codecs

from runs.text import decode

SAMPLE_BYTES = 8192
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
CONTROL_BYTES = bytes(set(range(32)) - set(b"\b\t\n\v\f\r\x1a\x1b"))
# Compressed data is about a tenth control bytes. A stray NUL must not hide a file of code.
BINARY_SHARE = 0.03


def is_binary(data: bytes) -> bool:
    sample = data[:SAMPLE_BYTES]
    if sample.startswith(b"%PDF-"):
        return True
    if sample.startswith(UTF16_MARKS):
        sample = decode(sample).encode()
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

"""Small operations on text that every layer needs."""

import webencodings


def decode(data: bytes) -> str:
    """A file's text: UTF-8, unless a byte order mark says otherwise."""
    text: str = webencodings.decode(data, "utf-8")[0]
    return text


def one_line(text: str) -> str:
    return " ".join(text.split())


def truncate(text: str, limit: int) -> str:
    """At most `limit` characters, the ellipsis included."""
    return text if len(text) <= limit else f"{text[: limit - 1]}…"

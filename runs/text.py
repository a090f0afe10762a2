import webencodings


def decode(data: bytes) -> str:
    """A file's text: UTF-8, unless a byte order mark says otherwise."""
    text: str = webencodings.decode(data, "utf-8")[0]
    return text

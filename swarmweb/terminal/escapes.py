"""Keeps escape codes off the terminal. It needs no Django, so any error can use it."""

import re

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A repository or a model must not be able to send escape codes to the terminal."""
    return CONTROL_CHARACTERS.sub("", text)

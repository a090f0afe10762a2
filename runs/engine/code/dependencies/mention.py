from collections.abc import Callable, Iterable
from typing import NamedTuple


class Mention(NamedTuple):
    """The lines of one file that name one dependency."""

    name: str
    start: int
    end: int
    # Exact, or empty where the file gives only a range.
    version: str = ""
    is_direct: bool = False


Reader = Callable[[list[str]], Iterable[Mention]]

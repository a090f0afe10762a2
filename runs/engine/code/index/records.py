"""What is known of one file from its content alone."""

import json
import sys
import zlib
from array import array
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

# Raise it with any change to these records, the queries or the grammars, to derive all anew.
VERSION = 2
ANONYMOUS = "<anonymous>"

Kind = Literal["function", "class", "variable"]


class Symbol(NamedTuple):
    name: str
    kind: Kind
    first_line: int
    last_line: int
    start_byte: int
    end_byte: int
    # The position, among its file's symbols, of the one that it is inside, or -1.
    parent: int
    # The class of a member: "" if that has no name, and None for what is no member.
    owner: str | None
    # Its parameters and local variables, with spaces between.
    local_names: str


class Import(NamedTuple):
    module: str
    # A name in the module, "*" for all of them, or "" for the module itself.
    item: str
    # What the importing file calls it.
    alias: str


class FileIndex(NamedTuple):
    # In the order that they start, each after the one that it is inside.
    symbols: list[Symbol]
    imports: list[Import]
    # Start, end, start, end: the bytes in which a word refers to nothing, such as comments,
    # strings and the names being defined. Every other word is a reference.
    inert: Sequence[int]
    # Each word that stands outside those, once, with spaces between.
    words: str = ""
    # The name of what a JavaScript module exports as itself.
    default: str = ""

    def encode(self) -> bytes:
        """Compressed, since a run holds these until its end. Symbols are smaller by column."""
        columns = dict(zip(Symbol._fields, zip(*self.symbols, strict=True), strict=False))
        text = json.dumps([columns, *self[1:]], separators=(",", ":"))
        return zlib.compress(text.encode(), level=1)

    @classmethod
    def decode(cls, data: bytes) -> Self:
        columns, imports, inert, *rest = json.loads(zlib.decompress(data))
        # A large source has half a million symbols, so they share the texts that they can.
        for name in columns.keys() & {"kind", "local_names"}:
            columns[name] = map(sys.intern, columns[name])
        symbols = [*map(Symbol._make, zip(*columns.values(), strict=True))]
        return cls(symbols, [*map(Import._make, imports)], array("I", inert), *rest)


EMPTY = FileIndex([], [], [])

"""Parses a file with tree-sitter. `parsing.py` runs this as a process, which is free to crash.

The queries speak through these captures:

    function, class, variable   a definition, with its `name` if it has one
    member, owner               it belongs to an object or class that it is not written inside
    registration                the call that an anonymous function is handed to, as a route's
    decorator                   belongs to the definition that follows it
    local                       a parameter or a local variable
    module, item, alias         an import. `everything` is a module whose names all come in.
    default                     what a module exports as itself
    inert, live                 text that refers to nothing, and exceptions to that
"""

import gc
import pickle
import re
import signal
import sys
from base64 import b64encode
from bisect import bisect_left
from collections import defaultdict
from functools import cache
from importlib import import_module
from pathlib import Path

import tree_sitter
from tree_sitter import Node, Parser, Query, QueryCursor

from runs.engine.code.index.languages import LANGUAGES
from runs.engine.code.index.records import ANONYMOUS, FileIndex, Import, Kind, Symbol
from runs.engine.code.index.references import words_of_code

KINDS: tuple[Kind, ...] = ("function", "class", "variable")
LOOSE = {"inert", "live", "local", "decorator", "default"}
MAX_NAME_BYTES = 300
Captures = dict[str, list[Node]]


def extract(language: str, utf8: bytes) -> FileIndex:
    parser, query = _grammar(language)
    found: Captures = defaultdict(list)
    definitions: dict[int, Captures] = {}
    imports = []
    names: list[Node] = []
    for _, match in QueryCursor(query).matches(parser.parse(utf8).root_node):
        if (capture := next(reversed(match))) in LOOSE:
            found[capture] += match[capture]
        elif "module" in match or "everything" in match:
            imports.append(_import(match))
            names += match.get("alias", [])
        elif kind := next((kind for kind in KINDS if kind in match), None):
            names += match.get("name", [])
            definitions.setdefault(match[kind][0].id, {}).update(match)
    # `const a = require("a")` is an import, and not a variable too.
    aliases = {entry.alias for entry in imports}
    definitions = {
        key: match
        for key, match in definitions.items()
        if "variable" not in match or _name(match) not in aliases
    }
    default = ""
    for node in found["default"]:
        default = _name(definitions[node.id]) if node.id in definitions else _text(node)
    symbols = _symbols(list(definitions.values()), found["decorator"])
    defined = {node.start_byte for node in names}
    ranges = (node.byte_range for node in found["local"])
    local_names = [(start, utf8[start:end]) for start, end in ranges if start not in defined]
    live = {node.id for node in found["live"]}
    inert = _flatten([node.byte_range for node in found["inert"] + names if node.id not in live])
    return FileIndex(
        _with_locals(symbols, sorted(local_names)),
        list(dict.fromkeys(imports)),
        inert,
        " ".join(sorted(words_of_code(utf8, inert))),
        default,
    )


@cache
def _grammar(name: str) -> tuple[Parser, Query]:
    language = LANGUAGES[name]
    wheel = import_module(f"tree_sitter_{language.grammar}")
    grammar = tree_sitter.Language(getattr(wheel, language.entry)())
    folder = Path(__file__).with_name("queries")
    source = "".join((folder / f"{query}.scm").read_text() for query in language.queries)
    return Parser(grammar), Query(grammar, source)


def _text(node: Node) -> str:
    return (node.text or b"")[:MAX_NAME_BYTES].decode(errors="ignore")


def _name(match: Captures) -> str:
    return " ".join(_text(match["name"][0]).split()) if "name" in match else ANONYMOUS


def _import(match: Captures) -> Import:
    text = {capture: _text(nodes[0]) for capture, nodes in match.items()}
    if "everything" in text:
        return Import(text["everything"], "*", "")
    module, item = text["module"], text.get("item", "")
    if "_require" in text and not (item or "alias" in text):
        return Import(module, "", "")
    return Import(module, item, text.get("alias") or re.split(r"[./\\:]", item or module)[-1])


def _symbols(matches: list[Captures], decorators: list[Node]) -> list[Symbol]:
    decorator_ids = {node.id for node in decorators}
    placed = []
    for match in matches:
        kind = next(kind for kind in KINDS if kind in match)
        node = first = match[kind][0]
        while decorator_ids and (before := first.prev_named_sibling) and before.id in decorator_ids:
            first = before
        placed.append((first, node, kind, match))
    placed.sort(key=lambda place: (place[0].start_byte, -place[1].end_byte))
    # `const f = () => {}` is a function, and not a variable too.
    functions = {m["name"][0].id for m in matches if "name" in m and "variable" not in m}
    symbols: list[Symbol] = []
    around: list[int] = []
    for first, node, kind, match in placed:
        while around and symbols[around[-1]].end_byte <= first.start_byte:
            around.pop()
        parent = symbols[around[-1]] if around else None
        if kind == "variable" and match["name"][0].id in functions:
            continue
        # A callback is best read as part of the function that it is written in.
        if parent and parent.kind == "function" and not match.keys() & {"name", "registration"}:
            continue
        owner = "" if "member" in match else None
        if "owner" in match:
            owner = _text(match["owner"][0])
        elif parent and parent.kind == "class":
            owner = parent.name
        top = match.get("registration", [first])[0].start_point[0]
        row, column = node.end_point
        lines = top + 1, max(top + 1, row + bool(column))
        extent = first.start_byte, node.end_byte
        position = around[-1] if around else -1
        symbols.append(Symbol(_name(match), kind, *lines, *extent, position, owner, ""))
        if kind != "variable":
            around.append(len(symbols) - 1)
    return symbols


def _with_locals(symbols: list[Symbol], named: list[tuple[int, bytes]]) -> list[Symbol]:
    # Backwards, so that an inner function takes its own before the one around it can.
    for position, symbol in reversed(list(enumerate(symbols))):
        if symbol.kind == "function":
            own = slice(*(bisect_left(named, (at,)) for at in (symbol.start_byte, symbol.end_byte)))
            names = b" ".join({name: None for _, name in named[own]}).decode(errors="ignore")
            symbols[position] = symbol._replace(local_names=names)
            del named[own]
    return symbols


def _flatten(ranges: list[tuple[int, int]]) -> list[int]:
    edges: list[int] = []
    for start, end in sorted(ranges):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += start, end
    return edges


def main() -> None:
    """Writes a line for each file that it is sent. The timer's signal ends the process."""
    # Nothing here makes a cycle, and the collector would take a fifth of the time.
    gc.disable()
    seconds, files = pickle.load(sys.stdin.buffer)
    for language, utf8 in files:
        _grammar(language)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        sys.stdout.buffer.write(b64encode(extract(language, utf8).encode()) + b"\n")
        sys.stdout.buffer.flush()
        signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    main()

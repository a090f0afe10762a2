"""Source code as HTML, line by line."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape
from pathlib import PurePosixPath

from django.utils.safestring import SafeString
from pygments.lexer import Lexer
from pygments.lexers import (
    TextLexer,
    find_lexer_class_for_filename,
    get_lexer_by_name,
    get_lexer_for_filename,
)
from pygments.token import STANDARD_TYPES, Token, _TokenType, is_token_subtype
from pygments.util import ClassNotFound

# Lexers backtrack, so text beyond these sizes is shown without colour.
MAX_CHARACTERS = 200_000
MAX_LINE_LENGTH = 1_000
# Invisible, and they make code read otherwise than it runs.
REORDERING = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")

COLOURED = (
    Token.Keyword,
    Token.String,
    Token.Number,
    Token.Comment,
    Token.Name.Function,
    Token.Name.Class,
    Token.Name.Decorator,
    Token.Name.Builtin,
    Token.Name.Tag,
    Token.Name.Attribute,
    Token.Generic.Inserted,
    Token.Generic.Deleted,
)


def numbered(lines: Sequence[str], path: str, start: int = 1) -> list[tuple[int, SafeString]]:
    """Each line's number and HTML, in the language that the path suggests."""
    try:
        lexer = get_lexer_for_filename(path)
    except ClassNotFound:
        lexer = TextLexer()
    return list(enumerate(_highlight(lines, lexer), start))


def highlight_block(code: str, language: str) -> SafeString:
    return SafeString("\n".join(_highlight(code.split("\n"), _lexer_named(language))))


def known_language(name: str) -> str:
    """Or nothing: some readers draw, or even run, a block that is marked with another word."""
    return name if name.isalnum() and not isinstance(_lexer_named(name), TextLexer) else ""


def language_of(path: str) -> str:
    file = PurePosixPath(path)
    return _language_of_file(f"file{file.suffix}" if file.suffix else file.name)


# Pygments searches every installed package for each name that it is asked about.
@lru_cache(maxsize=1024)
def _language_of_file(name: str) -> str:
    lexer = find_lexer_class_for_filename(name)
    return next(iter(getattr(lexer, "aliases", ())), "")


@lru_cache(maxsize=1024)
def _lexer_named(language: str) -> Lexer:
    try:
        lexer: Lexer = get_lexer_by_name(language)
    except ClassNotFound:
        lexer = TextLexer()
    return lexer


def mark_reordering(text: str) -> str:
    return REORDERING.sub(lambda mark: f"<U+{ord(mark[0]):04X}>", text)


def _highlight(lines: Sequence[str], lexer: Lexer) -> list[SafeString]:
    lines = [mark_reordering(line) for line in lines]
    text = "".join(f"{line}\n" for line in lines)
    plain = [SafeString(escape(line)) for line in lines]
    if len(text) > MAX_CHARACTERS or any(len(line) > MAX_LINE_LENGTH for line in lines):
        return plain
    tokens = [(kind, value) for _, kind, value in lexer.get_tokens_unprocessed(text)]
    # A few lexers drop or reorder what they do not understand.
    if "".join(value for _, value in tokens) != text:
        return plain
    html = "".join(_coloured(value, _class_of(kind)) for kind, value in tokens)
    return [SafeString(line) for line in html.split("\n")[:-1]]


def _coloured(text: str, css_class: str) -> str:
    if not css_class:
        return escape(text)
    parts = escape(text).split("\n")
    return "\n".join(part and f'<span class="{css_class}">{part}</span>' for part in parts)


@cache
def _class_of(kind: _TokenType) -> str:
    return next(
        (STANDARD_TYPES[family] for family in COLOURED if is_token_subtype(kind, family)), ""
    )

"""Finds where a model's quote really is."""

import re
from collections.abc import Iterator
from itertools import islice

from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace

FENCE = re.compile(r"^[ \t]*(?:```|~~~)[\w+#-]*[ \t]*$", re.MULTILINE)
LINE_NUMBER = re.compile(r"^[ \t]*L?\d+ ?[|:]", re.MULTILINE)
# On a line of its own, perhaps dressed as a comment, or within a line.
ELISION = re.compile(r"^[ \t#/*\[(<!;-]*(?:\.\.\.|…)[ \t*/\])>-]*$|\.\.\.|…", re.MULTILINE)
TOKEN = re.compile(r"\w+|\S", re.ASCII)
WORD = re.compile(r"\w+")
FILLER_WORD = re.compile(r"return|else|pass|break|continue|try|finally|end|done|none|null|nil")
LONGEST_ELISION_LINES = 200
CLIPPED_QUOTE = 60  # A quote this long may stop in the middle of a word.
LONGEST_QUOTE = 20_000
MOST_OCCURRENCES = 20_000


def anchor(workspace: Workspace, path: str, quote: str, line: int | None) -> Span | None:
    """The lines that hold the quote: of several places, the nearest to the claimed line."""
    file = workspace.resolve(path)
    if file is None or len(quote) > LONGEST_QUOTE:
        return None
    text = workspace.text(file)
    claimed = line or 1
    for parts in _readings(quote.replace("\r\n", "\n")):
        if all(_is_trivial(part) for part in parts):
            continue
        places = islice(_places(text, parts), MOST_OCCURRENCES)
        if spans := [Span(file, start, end) for start, end in places]:
            return min(spans, key=lambda span: _distance(span, claimed))
    # Too short to search for, a quote still counts if it is all of the claimed line.
    place = anchor_short(workspace, file, quote, line)
    if place and place.start == line and workspace.lines(file)[line - 1].strip() == quote.strip():
        return place
    return None


def anchor_short(workspace: Workspace, path: str, quote: str, line: int | None) -> Span | None:
    """The claimed line if it holds the quote, or else the nearest line that is just the quote."""
    quote = quote.strip()
    if not WORD.search(quote):
        return None
    spans = [
        Span(path, number, number)
        for number, text in enumerate(workspace.lines(path), 1)
        if text.strip() == quote or (number == line and quote in text)
    ]
    return min(spans, key=lambda span: _distance(span, line or 1), default=None)


def _distance(span: Span, line: int) -> tuple[int, int]:
    return max(span.start - line, line - span.end, 0), abs(span.start - line)


def _readings(quote: str) -> Iterator[list[str]]:
    """What the quote may mean, most literal first: parts that must be found in order."""
    yield [quote]
    bare = FENCE.sub("", quote).strip()
    unnumbered = LINE_NUMBER.sub("", bare)
    unwrapped = LINE_NUMBER.sub("", bare.strip("`"))
    unescaped = LINE_NUMBER.sub("", bare.replace("\\n", "\n").replace('\\"', '"'))
    for reading in dict.fromkeys([bare, unnumbered, unwrapped, unescaped]):
        if reading != quote:
            yield [reading]
    if ELISION.search(unwrapped):
        yield ELISION.split(unwrapped)
    if unnumbered != bare:
        # Numbered lines need no dots to show that some were skipped.
        yield ELISION.sub("\n", unnumbered).split("\n")


def _is_trivial(part: str) -> bool:
    words = [word for word in WORD.findall(part) if not FILLER_WORD.fullmatch(word.lower())]
    shortest = 8 if WORD.fullmatch(part.strip()) else 5
    return not words or len("".join(part.split())) < shortest


def _places(text: str, parts: list[str]) -> Iterator[tuple[int, int]]:
    """The first and last line of each place that has all the parts."""
    first, *rest = [
        _pattern(part, cut_before=index > 0, cut_after=index < len(parts) - 1)
        for index, part in enumerate(parts)
        if part.strip()
    ]
    line, counted = 1, 0
    ahead = [(-1, -1)] * len(rest)  # Where each later part was last found, to search once.
    match = first.search(text)
    while match:
        line += text.count("\n", counted, match.start())
        counted = match.start()
        end = match.end()
        for index, pattern in enumerate(rest):
            if ahead[index][0] < end:
                following = pattern.search(text, end)
                if following is None:
                    return
                ahead[index] = following.span()
            end = ahead[index][1]
        length = text.count("\n", match.start(), end)
        if not rest or length <= LONGEST_ELISION_LINES:
            yield line, line + length
        match = first.search(text, match.start() + 1)


def _pattern(part: str, cut_before: bool, cut_after: bool) -> re.Pattern[str]:
    """The part's tokens with any white space between. A word must be whole, unless cut."""
    cut_after = cut_after or len(part) >= CLIPPED_QUOTE
    tokens = TOKEN.findall(" ".join(part.split()))
    pieces = []
    for index, token in enumerate(tokens):
        piece = re.escape(token)
        if token.isascii() and WORD.fullmatch(token):
            if index == 0 and not (cut_before and part.startswith(token)):
                # Looking behind after the word leaves a literal prefix, which is quick to find.
                piece += rf"(?<![A-Za-z0-9_]{token})"
            if index < len(tokens) - 1 or not (cut_after and part.endswith(token)):
                piece += r"(?![A-Za-z0-9_])"
        pieces.append(piece)
    return re.compile(r"\s*+".join(pieces))

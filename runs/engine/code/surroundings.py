"""The code that a reader needs beside some lines: what reaches them, and what they use."""

import re
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from posixpath import basename

from runs.engine.code.file_kinds import TEST, kind_of
from runs.engine.code.index.graph import CodeIndex, Definition, Edge
from runs.engine.code.index.languages import language_of
from runs.engine.code.index.records import ANONYMOUS
from runs.engine.code.search import lines_naming
from runs.engine.code.spans import Span, merge, subtract
from runs.engine.code.workspace import Workspace

SHORT_FILE_BYTES = 4000
# A longer function is shown by its opening and the lines around the place that matters.
LONG_FUNCTION_LINES = 120
LONG_CALLER_LINES = 40
LONG_HELPER_LINES = 30
MOST_CALLERS = 3
MOST_LEVELS = 4
MOST_OPENING_LINES = 20
# The lines before and after a place, from the most wanted to the least that is of use.
WINDOWS = ((30, 15), (15, 7), (7, 3), (1, 0))
# What a prompt puts around a span, besides its path.
HEADING_BYTES = 30

# A word that is plainly an identifier, and not prose.
IDENTIFIER = re.compile(r"\b(?:\w+\.)?(?:\w*[a-z](?:_|[A-Z])\w+|\w+(?=\())")
MOST_NAMED = 6


@dataclass
class Excerpt:
    """Spans that are added while they fit, and what their reader should know of them."""

    workspace: Workspace
    room: int
    spans: list[Span] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def add(self, *wanted: Span) -> bool:
        """All of them, or none."""
        new = subtract(map(self.workspace.clip, wanted), self.spans)
        size = sum(self.workspace.size(s) + len(s.path.encode()) + HEADING_BYTES for s in new)
        if size > self.room:
            return False
        self.room -= size
        self.spans = merge([*self.spans, *new])
        return True


def surroundings(
    places: list[Span], steps: list[Span], workspace: Workspace, index: CodeIndex, room: int
) -> Excerpt:
    """Each place's function, its steps' functions, its callers, and what all those use."""
    excerpt = Excerpt(workspace, room)
    for place in places:
        _add_own(excerpt, place, index.enclosing(place.path, place.start))
    functions = [found for place in places if (found := index.enclosing(place.path, place.start))]
    shown = [*(function.span for function in functions), *places]
    _add_helpers(excerpt, shown, index, share=0.3)
    for step in steps:
        shown += _add_site(excerpt, step, index.enclosing(step.path, step.start))
    shown += _add_callers(excerpt, functions, index)
    for path in dict.fromkeys(place.path for place in places):
        # Its imports say what its names mean.
        if first := index.first_definition(path):
            excerpt.add(Span(path, 1, min(first.span.start - 1, MOST_OPENING_LINES)))
    _add_helpers(excerpt, shown, index, share=1)
    return excerpt


def named_in(claim: str, path: str, workspace: Workspace, index: CodeIndex) -> list[Span]:
    """The definitions that a claim names, and for a template, the lines that name its file."""
    places = []
    if path in workspace and not language_of(path):
        lines = islice(lines_naming(workspace, basename(path)), MOST_CALLERS * 3)
        places += [Span(user, n, n) for user, n in lines if language_of(user)][:MOST_CALLERS]
    for name in dict.fromkeys(IDENTIFIER.findall(claim)):
        if len(found := index.definitions(name)) == 1:
            places.append(found[0].span._replace(end=found[0].span.start))
    return places[:MOST_NAMED]


def leaned_on(spans: list[Span], workspace: Workspace, index: CodeIndex, room: int) -> list[Span]:
    """The short definitions outside a slice that it uses, the most used first."""
    whole = {span.path for span in spans if span == workspace.whole(span.path)}
    uses = Counter(used.span for span in spans for used in index.borrowed(span, whole))
    excerpt = Excerpt(workspace, room, merge(spans))
    for definition, _ in uses.most_common():
        if definition.lines <= LONG_HELPER_LINES:
            excerpt.add(definition)
    return subtract(excerpt.spans, spans)


def caller_paths(path: str, line: int, index: CodeIndex) -> set[str]:
    """The files that call the function around this line."""
    function = index.enclosing(path, line)
    return {edge.site.path for edge in index.callers(function)} if function else set()


def _add_own(excerpt: Excerpt, place: Span, function: Definition | None) -> None:
    path, first, last = place
    is_short = len(excerpt.workspace.utf8(path)) <= SHORT_FILE_BYTES
    if is_short and excerpt.add(excerpt.workspace.whole(path)):
        return
    if (
        function
        and function.span.lines <= LONG_FUNCTION_LINES
        and excerpt.add(function.span, place)
    ):
        return
    for before, after in WINDOWS:
        if excerpt.add(Span(path, first - before, last + after)):
            break
    if function:
        excerpt.add(_opening(function))


def _add_site(excerpt: Excerpt, site: Span, function: Definition | None) -> list[Span]:
    """Returns what it showed."""
    around = [Span(site.path, site.start - 3, site.end + 2)]
    if function:
        is_short = function.span.lines <= LONG_CALLER_LINES
        if is_short and excerpt.add(function.span):
            return [function.span]
        around = [_opening(function), Span(site.path, site.start - 10, site.end + 3)]
    return around if excerpt.add(*around) else []


def _add_callers(excerpt: Excerpt, functions: list[Definition], index: CodeIndex) -> list[Span]:
    """The nearest callers first, up to where nothing in the repository calls further."""
    shown: list[Span] = []
    waiting, seen = deque((function, 1) for function in functions), set(functions)
    while waiting:
        function, level = waiting.popleft()
        edges = [edge for edge in index.callers(function) if not _is_test(edge.site.path)]
        told = []
        for edge in edges[:MOST_CALLERS]:
            if not (spans := _add_site(excerpt, edge.site, edge.definition)):
                continue
            shown += spans
            told.append(_place_of(edge))
            if edge.definition and edge.definition not in seen and level < MOST_LEVELS:
                seen.add(edge.definition)
                waiting.append((edge.definition, level + 1))
        if more := len(edges) - len(told):
            told.append(f"{more} not shown")
        if function.name != ANONYMOUS:
            used = (
                f"is used at: {'; '.join(told)}"
                if edges
                else "has no caller by name; a framework may call it"
            )
            excerpt.remarks.append(f"{function.name} ({function.span.path}) {used}.")
    return shown


def _add_helpers(excerpt: Excerpt, users: Iterable[Span], index: CodeIndex, share: float) -> None:
    kept_back = excerpt.room * (1 - share)
    edges = [edge for span in users for edge in index.callees(span)]
    for edge in sorted(edges, key=lambda edge: edge.is_ambiguous):
        helper = edge.definition
        if not helper or excerpt.room <= kept_back or not subtract([helper.span], excerpt.spans):
            continue
        is_of_use = helper.span.lines <= LONG_HELPER_LINES and not _is_test(helper.span.path)
        if is_of_use and excerpt.add(helper.span) and edge.is_ambiguous:
            excerpt.remarks.append(
                f"{helper.name} ({helper.span.path}:{helper.span.start}) is ambiguous: "
                f"{edge.site.path}:{edge.site.start} may mean another of that name."
            )


def _opening(function: Definition) -> Span:
    """Its decorators and signature, where guards stand."""
    path, start, end = function.span
    return Span(path, start, min(end, start + 5))


def _is_test(path: str) -> bool:
    """A test's call says nothing of who can reach the code."""
    return kind_of(path, b"code", tests=False) == TEST


def _place_of(edge: Edge) -> str:
    doubt = " (ambiguous: it may mean another of that name)" if edge.is_ambiguous else ""
    return f"{edge.site.path}:{edge.site.start}{doubt}"

"""Who defines, calls and imports what. A file that is not indexed gives empty answers."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from runs.engine.code.index import references
from runs.engine.code.index.records import ANONYMOUS, EMPTY, FileIndex, Kind
from runs.engine.code.index.resolver import Resolver, Target, word_of
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace

CONSTRUCTORS = ("__init__", "constructor", "__construct", "initialize")


class Definition(NamedTuple):
    name: str
    kind: Kind
    span: Span  # With its decorators and annotations.


class Edge(NamedTuple):
    site: Span  # The line that refers.
    definition: Definition | None
    is_ambiguous: bool


class CodeIndex:
    def __init__(self, workspace: Workspace, files: Mapping[str, FileIndex]) -> None:
        self._files = dict(sorted(files.items()))
        # The text that the offsets are into, whatever is written to the workspace later.
        self._texts = {path: workspace.utf8(path) for path in self._files}
        self._workspace = Workspace(self._texts)
        self._resolver = Resolver(workspace, self._files)
        # The files whose code has each name that is defined somewhere.
        self._users = defaultdict(list)
        for path, file in self._files.items():
            for name in self._resolver.by_name.keys() & file.words.split(" "):
                self._users[name].append(path)
        self._callers = cache(self._find_callers)
        self._uses = cache(self._find_uses)

    def definitions(self, name: str) -> list[Definition]:
        """Those with this name. `Class.method` gives only that class's, if it has one."""
        *outer, last = name.replace("::", ".").replace("#", ".").split(".")
        found = self._resolver.by_name.get(word_of(last), [])
        owned = [target for target in found if [target.symbol.owner] == outer[-1:]]
        return [_definition(target) for target in owned or found]

    def definitions_in(self, path: str) -> list[Definition]:
        """In the order that they start, nested ones too."""
        return [_definition(Target(path, s)) for s in self._files.get(path, EMPTY).symbols]

    def first_definition(self, path: str) -> Definition | None:
        symbols = self._files.get(path, EMPTY).symbols
        return _definition(Target(path, symbols[0])) if symbols else None

    def enclosing(self, path: str, line: int) -> Definition | None:
        """The innermost function that holds a line, or else the innermost class."""
        symbols = self._files.get(path, EMPTY).symbols
        around = [
            s for s in symbols if s.first_line <= line <= s.last_line and s.kind != "variable"
        ]
        around.sort(key=lambda s: (s.kind != "function", s.last_line - s.first_line, -s.start_byte))
        return _definition(Target(path, around[0])) if around else None

    def imports(self, path: str) -> list[str]:
        return list(self._resolver.imports(path)) if path in self._files else []

    def uses(self, path: str) -> list[str]:
        """The files that it imports and, where nothing need be imported, those that it names."""
        return list(self._uses(path)) if path in self._files else []

    def callers(self, definition: Definition) -> list[Edge]:
        """Where it is called or named, each with what encloses that place. The certain first."""
        return list(self._callers(definition))

    def callees(self, span: Span) -> list[Edge]:
        """What these lines call or name, in their order. A guess gives an edge to each option."""
        path = span.path
        if path not in self._files or not (span := self._workspace.clip(span)).lines:
            return []
        text, family = self._texts[path], self._resolver.languages[path].family
        start, end = self._workspace.byte_range(span)
        edges = []
        for reference in references.within(text, self._files[path], family, start, end):
            if targets := self._resolver.resolve(path, reference):
                site = self._site(path, reference.offset)
                edges += [Edge(site, _definition(t), len(targets) > 1) for t in targets]
        return list(dict.fromkeys(edges))

    def borrowed(self, span: Span, beside: Container[str]) -> list[Definition]:
        """What these lines surely use of other files than those. Quicker than `callees`."""
        path = span.path
        homes = [home for home in (path, *self.uses(path)) if home not in beside]
        if path not in self._files or not homes:
            return []
        text, file = self._texts[path], self._files[path]
        start, end = self._workspace.byte_range(self._workspace.clip(span))
        names = {
            symbol.name
            for home in homes
            for symbol in self._files.get(home, EMPTY).symbols
            if home != path or not start <= symbol.start_byte < end
        }
        names |= {entry.alias or entry.item for entry in file.imports}
        written = references.words_in(text[start:end])
        found = []
        for name in sorted(names & written):
            uses = references.named(text, file, self._resolver.languages[path].family, name)
            # A name nearly always means the same throughout a file.
            for reference in islice((use for use in uses if start <= use.offset < end), 2):
                match self._resolver.resolve(path, reference):
                    case [target] if target.path not in beside:
                        found.append(_definition(target))
        return found

    def _find_callers(self, definition: Definition) -> list[Edge]:
        namesakes = self._resolver.by_name.get(word_of(definition.name), ())
        target = next((t for t in namesakes if _definition(t) == definition), None)
        if target is None:
            return []
        path, symbol = target
        if symbol.owner and symbol.name in (*CONSTRUCTORS, symbol.owner) and symbol.parent >= 0:
            target = Target(path, self._files[path].symbols[symbol.parent])
        edges = list(self._references_to(target))
        if symbol.name == ANONYMOUS and not edges:
            # It is handed over where it is written.
            outer = Target(path, self._files[path].symbols[symbol.parent])
            site = Span(path, symbol.first_line, symbol.first_line)
            return [Edge(site, _definition(outer) if symbol.parent >= 0 else None, False)]
        return sorted(dict.fromkeys(edges), key=lambda edge: (edge.is_ambiguous, edge.site))

    def _references_to(self, target: Target) -> Iterator[Edge]:
        resolver, name = self._resolver, word_of(target.symbol.name)
        places = [(path, name) for path in self._users.get(name, ())]
        for path, alias in places + self._other_names.get(target, []):
            file, family = self._files[path], resolver.languages[path].family
            for reference in references.named(self._texts[path], file, family, alias):
                if target in (targets := resolver.resolve(path, reference)):
                    around = resolver.around(path, reference.offset)
                    caller = _definition(Target(path, file.symbols[around[0]])) if around else None
                    yield Edge(self._site(path, reference.offset), caller, len(targets) > 1)

    @cached_property
    def _other_names(self) -> dict[Target, list[tuple[str, str]]]:
        """The files that import a definition under another name, and that name."""
        names = defaultdict(list)
        for path, file in self._files.items():
            for entry in file.imports:
                if entry.alias and entry.alias != entry.item:
                    for target in self._resolver.imported(path, entry):
                        names[target].append((path, entry.alias))
        return names

    def _find_uses(self, path: str) -> list[str]:
        languages, found = self._resolver.languages, set(self._resolver.imports(path))
        if not languages[path].needs_imports:
            for word in references.words_in(self._texts[path]):
                match self._resolver.by_name.get(word, []):
                    case [(home, symbol)] if symbol.parent < 0 and symbol.owner is None:
                        if languages[home].family == languages[path].family:
                            found.add(home)
        return sorted(found - {path})

    def _site(self, path: str, offset: int) -> Span:
        line = self._workspace.line_at(path, offset)
        return Span(path, line, line)


def _definition(target: Target) -> Definition:
    path, symbol = target
    return Definition(symbol.name, symbol.kind, Span(path, symbol.first_line, symbol.last_line))

"""Decides what a name means: by its own file, then by imports, then by being the only one."""

import builtins
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from runs.engine.code.index.languages import LANGUAGES, language_of
from runs.engine.code.index.modules import Modules
from runs.engine.code.index.records import ANONYMOUS, FileIndex, Import, Symbol
from runs.engine.code.index.references import Reference
from runs.engine.code.workspace import Workspace

SELF = {"self", "this", "cls", "Self", "$this", "static"}
SUPER = {"super", "parent", "base"}
# Every collection, string, file or client has these, so the name alone says nothing.
COMMON_METHODS = """
    add all append apply bind call catch clear clone close contains copy count create decode delete
    each encode end equals error exec execute extend filter find first foreach format get has
    includes index info init insert items join json keys last len length list load log map match
    merge new next on open parse pop post push put query read remove render replace run save search
    send set size sort split start status stop string strip test then to_s tostring trim unwrap
    update use value values where write
"""
COMMON = frozenset(COMMON_METHODS.split())
# With more candidates than this, a guess misleads more often than it helps.
MAX_GUESSES = 3
MAX_REEXPORTS = 4


class Target(NamedTuple):
    path: str
    symbol: Symbol


class Resolver:
    def __init__(self, workspace: Workspace, files: Mapping[str, FileIndex]) -> None:
        self.files = files
        self.languages = {path: LANGUAGES[name] for path in files if (name := language_of(path))}
        self.by_name: dict[str, list[Target]] = defaultdict(list)
        for path, file in files.items():
            for symbol in file.symbols:
                self.by_name[word_of(symbol.name)].append(Target(path, symbol))
        self._modules = Modules(workspace, self.languages)
        self._find = cache(self._modules.find)
        self._aliases = cache(lambda path: {i.alias: i for i in files[path].imports})
        self._names = cache(self._names_in)
        self._exports = cache(self._exports_of)
        self.imports = cache(self._imports_of)

    def resolve(self, path: str, reference: Reference) -> list[Target]:
        """What it may mean. More than one is a guess."""
        if reference.name not in self.by_name and reference.name not in self._aliases(path):
            return []
        around = self.around(path, reference.offset)
        if reference.receiver is None:
            found = self._bare(path, reference, around)
        else:
            found = self._member(path, reference, around)
        # A constructor has its class's name.
        return [target for target in found if target.symbol.kind == "class"] or found

    def around(self, path: str, offset: int) -> list[int]:
        """The positions of the symbols that hold a byte, the innermost first."""
        symbols = self.files[path].symbols
        position = bisect_right(symbols, offset, key=lambda symbol: symbol.start_byte) - 1
        found = []
        while position >= 0:
            if offset < symbols[position].end_byte and symbols[position].kind != "variable":
                found.append(position)
            position = symbols[position].parent
        return found

    def imported(self, path: str, entry: Import, depth: int = 0) -> list[Target]:
        """The definitions that an import gives a name to."""
        name = entry.item or entry.alias
        homes = self._find(path, entry.module)
        if self.languages[path].family == "ecmascript" and entry.item in ("", "default"):
            return [
                t for home in homes for t in self._exports(home, self.files[home].default, depth)
            ]
        if entry.item and self.languages[path].family in ("java", "php"):
            homes = self._find(path, entry.module, entry.item) or homes
        elif not entry.item and self.languages[path].family != "php":
            return []
        elif not entry.item:
            name = entry.module.rpartition("\\")[2]
        return [target for home in homes for target in self._exports(home, name, depth)]

    def _bare(self, path: str, reference: Reference, around: list[int]) -> list[Target]:
        name, language = reference.name, self.languages[path]
        here = self._names(path).get(name, [])
        for scope in (*around, -1):
            holder = self.files[path].symbols[scope] if scope >= 0 else None
            sees_members = language.has_implicit_self or scope in around[:1]
            if found := [
                target
                for target in here
                if target.symbol.parent == scope
                and (target.symbol.owner is None or (holder and sees_members))
            ]:
                return found
            # Where methods and variables have separate names, a call is never to a variable.
            is_hidden = language.family == "ruby" or not (
                reference.is_call and language.has_implicit_self
            )
            if holder and is_hidden and name in holder.local_names.split():
                return []
        if entry := self._aliases(path).get(name):
            return self.imported(path, entry)
        if found := self._from_wildcards(path, name, 0):
            return found
        candidates = [
            target
            for target in self._namesakes(path, name)
            if (target.symbol.owner is None and target.symbol.parent < 0)
            or (language.has_implicit_self and reference.is_call and name.lower() not in COMMON)
        ]
        if language.folder_is_package:
            beside = _among(candidates, self._modules.beside(path))
            if beside or language.family == "go":
                return beside
        if language.family == "python" and hasattr(builtins, name):
            return []
        is_global = not language.needs_imports and (reference.is_argument or not name.islower())
        return _few(candidates) if reference.is_call or is_global else []

    def _member(self, path: str, reference: Reference, around: list[int]) -> list[Target]:
        name, receiver = reference.name, reference.receiver or ""
        holders = [self.files[path].symbols[position] for position in around]
        namesakes = self._namesakes(path, name)
        members = [target for target in namesakes if target.symbol.owner is not None]
        if receiver in SELF | SUPER:
            owner = next((held.owner for held in holders if held.owner is not None), "")
            own = [t for t in _among(members, [path]) if t.symbol.owner == owner]
            if own and receiver in SELF:
                return own
            inherited = [target for target in members if target not in own]
            if found := _few(_among(inherited, [path, *self.imports(path)])):
                return found if reference.is_call or reference.is_argument else []
            members = inherited
        entry = self._aliases(path).get(receiver)
        if entry and not any(receiver in held.local_names.split() for held in holders):
            return self._through(path, entry, name)
        # `userService.find` and `UserService::find` both mean that class's.
        owned = [
            t for t in members if receiver and _plain(t.symbol.owner or "") == _plain(receiver)
        ]
        if owned:
            return _among(owned, [path]) or _among(owned, self.imports(path)) or _few(owned)
        if receiver and self.languages[path].family in ("python", "rust"):
            # The last name of `a.b.function` may be a module's.
            endings = (f"/{receiver}.py", f"/{receiver}/__init__.py")
            homes = [home for home in self.imports(path) if home.endswith(endings)]
            if self.languages[path].family == "rust":
                homes = self._find(path, receiver)
            if found := [target for home in homes for target in self._exports(home, name, 0)]:
                return found
        if name.lower() in COMMON or not (reference.is_call or reference.is_argument):
            return []
        methods = [target for target in members if target.symbol.kind != "variable"]
        if self.languages[path].family == "c" and not methods:
            methods = [t for t in namesakes if t.symbol.kind != "variable" and reference.is_call]
        near = _among(methods, [path, *self.imports(path)])
        # Where all must be imported, `a.b` with no call is far more often a field.
        is_field = self.languages[path].needs_imports and not reference.is_call
        return _few(near if near or is_field else methods)

    def _through(self, path: str, entry: Import, name: str) -> list[Target]:
        """A name inside something that was imported: a module, a class or an object."""
        homes = self._find(path, entry.module, "" if entry.item == "default" else entry.item)
        things = self.imported(path, entry)
        classes = {thing.symbol.name for thing in things if thing.symbol.kind == "class"}
        inside = [t for thing in things for t in self._names(thing.path).get(name, ())]
        if found := [target for target in inside if target.symbol.owner in classes]:
            return found
        if found := [target for home in homes for target in self._exports(home, name, 0)]:
            return found
        return _few([target for target in inside if target.symbol.owner is not None])

    def _exports_of(self, path: str, name: str, depth: int) -> list[Target]:
        here = self._names(path).get(name, [])
        if found := [t for t in here if t.symbol.parent < 0 and t.symbol.owner is None]:
            return found
        if name and depth < MAX_REEXPORTS:
            if entry := self._aliases(path).get(name):
                return self.imported(path, entry, depth + 1)
            if found := self._from_wildcards(path, name, depth + 1):
                return found
        # As in `module.exports = {name() {}}`, or Java's static imports.
        return here if self.languages[path].family in ("ecmascript", "java") else []

    def _from_wildcards(self, path: str, name: str, depth: int) -> list[Target]:
        modules = [entry.module for entry in self.files[path].imports if entry.item == "*"]
        homes = [home for module in modules for home in self._find(path, module)]
        return list(dict.fromkeys(t for home in homes for t in self._exports(home, name, depth)))

    def _imports_of(self, path: str) -> list[str]:
        found: set[str] = set()
        for module, item, _ in self.files[path].imports:
            inner = self._find(path, module, item) if item not in ("", "*") else []
            found.update(inner or self._find(path, module))
        return sorted(found - {path})

    def _names_in(self, path: str) -> dict[str, list[Target]]:
        names = defaultdict(list)
        for symbol in self.files[path].symbols:
            if symbol.name != ANONYMOUS or symbol.parent < 0:
                names[word_of(symbol.name)].append(Target(path, symbol))
        return names

    def _namesakes(self, path: str, name: str) -> list[Target]:
        family = self.languages[path].family
        return [t for t in self.by_name.get(name, ()) if self.languages[t.path].family == family]


def word_of(name: str) -> str:
    """Ruby's `admin?` is found as the word `admin`."""
    return name.rstrip("?!")


def _plain(name: str) -> str:
    return name.replace("_", "").lstrip("$").lower()


def _among(targets: list[Target], paths: Iterable[str]) -> list[Target]:
    wanted = set(paths)
    return [target for target in targets if target.path in wanted]


def _few(targets: list[Target]) -> list[Target]:
    return targets if len(targets) <= MAX_GUESSES else []

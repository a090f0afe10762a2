"""Finds the repository's files that an import names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from runs.engine.code.index.languages import Language
from runs.engine.code.workspace import Workspace

# The file that stands for its folder.
FOLDER_FILES = {"python": ("__init__",), "ecmascript": ("index",), "rust": ("mod", "lib", "main")}
GO_MODULE = re.compile(r"^module\s+(\S+)", re.MULTILINE)
SOURCE_SUFFIX = re.compile(r"\.(?:[cm]?[jt]sx?|php|phtml|rb|h|hh|[ch]pp|[ch]xx|cc?)$")
ROOT_ALIAS = re.compile(r"^(?:[@~#]/|/|(?:\.\.?/)+)")


class Modules:
    def __init__(self, workspace: Workspace, languages: Mapping[str, Language]) -> None:
        self._workspace, self._languages = workspace, languages
        # By family and last name: each module's path without its suffix, and its file.
        self._by_name: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        self._by_folder: dict[tuple[str, str], list[str]] = defaultdict(list)
        for path, language in languages.items():
            folder, stem = posixpath.dirname(path), posixpath.splitext(path)[0]
            self._by_folder[language.family, folder].append(path)
            is_folder = posixpath.basename(stem) in FOLDER_FILES.get(language.family, ())
            for module in (stem, folder) if is_folder else (stem,):
                self._by_name[language.family, posixpath.basename(module)].append((module, path))

    def beside(self, path: str) -> list[str]:
        return self._by_folder[self._languages[path].family, posixpath.dirname(path)]

    def find(self, importer: str, module: str, item: str = "") -> list[str]:
        """With an item, the files of the module of that name inside this one."""
        family = self._languages[importer].family
        if family == "go":
            return self._go_package(module)
        if family == "python":
            return self._python(importer, module, item)
        if family in ("java", "rust") or (family == "php" and "." not in module):
            return self._qualified(importer, re.findall(r"\w+", f"{module} {item}"))
        if item:
            return []
        name = SOURCE_SUFFIX.sub("", module)
        if family == "ecmascript" and not name.startswith("."):
            # A bare name is a package's, even if a file here has it too.
            return self._ending(importer, ROOT_ALIAS.sub("", name)) if "/" in name else []
        found = self._at(importer, name.lstrip("/"))
        if not found and family != "ecmascript":
            found = self._ending(importer, ROOT_ALIAS.sub("", name))
        return [path for path in found if path.endswith(posixpath.basename(module))] or found

    def _python(self, importer: str, module: str, item: str) -> list[str]:
        name = "/".join(re.findall(r"\w+", f"{module} {item}"))
        if dots := len(module) - len(module.lstrip(".")):
            return self._at(importer, "../" * (dots - 1) + name)
        # `import json` does not mean the json.py inside some package.
        found = [
            path
            for root, path in self._roots(importer, name)
            if not root or f"{root}__init__.py" not in self._workspace
        ]
        return _nearest(importer, found) or self._at(importer, name)

    def _qualified(self, importer: str, parts: list[str]) -> list[str]:
        family = self._languages[importer].family
        if family == "rust" and parts[:1] in (["crate"], ["self"], ["super"]):
            return self._ending(importer, "/".join(parts[1:]) or "src")
        found = self._ending(importer, "/".join(parts))
        # The first name of a PHP namespace stands for a folder of any name.
        if not found and family == "php" and parts[1:]:
            roots = self._roots(importer, "/".join(parts[1:]))
            homes = ("src/", "lib/", f"{parts[0].lower()}/")
            return _nearest(importer, [path for root, path in roots if root.endswith(homes)])
        return found

    def _go_package(self, module: str) -> list[str]:
        for name, root in self._go_modules:
            if f"{module}/".startswith(f"{name}/"):
                return self._by_folder.get(("go", (root + module[len(name) :]).strip("/")), [])
        if self._go_modules:
            return []
        parts = module.split("/")
        folders = (self._by_folder.get(("go", "/".join(parts[n:]))) for n in range(1, len(parts)))
        return next(filter(None, folders), [])

    @cached_property
    def _go_modules(self) -> list[tuple[str, str]]:
        """Each one's name and folder, the longest names first."""
        manifests = [p for p in self._workspace.paths if posixpath.basename(p) == "go.mod"]
        found = ((GO_MODULE.search(self._workspace.text(path)), path) for path in manifests)
        return sorted(((m[1], posixpath.dirname(path)) for m, path in found if m), reverse=True)

    def _at(self, importer: str, relative: str) -> list[str]:
        name = posixpath.normpath(posixpath.join(posixpath.dirname(importer), relative))
        roots = self._roots(importer, "" if name == "." else name)
        return [path for root, path in roots if not root]

    def _ending(self, importer: str, name: str) -> list[str]:
        return _nearest(importer, [path for _, path in self._roots(importer, name)])

    def _roots(self, importer: str, name: str) -> list[tuple[str, str]]:
        """The files whose module ends in the name, each after the folder that it starts from."""
        key = self._languages[importer].family, posixpath.basename(name)
        return [
            (module.removesuffix(name), path)
            for module, path in self._by_name.get(key, ())
            if module == name or module.endswith(f"/{name}")
        ]


def _nearest(importer: str, paths: list[str]) -> list[str]:
    shared = {path: posixpath.commonprefix([importer, path]).count("/") for path in paths}
    most = max(shared.values(), default=0)
    return [path for path, depth in shared.items() if depth == most]

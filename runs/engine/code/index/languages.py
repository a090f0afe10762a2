"""The languages that are indexed, and how each finds a name."""

from typing import NamedTuple


class Language(NamedTuple):
    # Its grammar's wheel is tree_sitter_<grammar>, and `entry` is the function to call there.
    grammar: str
    # Files in `queries`. Languages whose first is the same can call each other.
    queries: tuple[str, ...]
    entry: str = "language"
    # Whether a name from another file must be imported, as against being global.
    needs_imports: bool = False
    # Whether a method can call another without `self` or `this`.
    has_implicit_self: bool = False
    folder_is_package: bool = False

    @property
    def family(self) -> str:
        return self.queries[0]


TYPED = ("ecmascript", "typescript")
LANGUAGES = {
    "python": Language("python", ("python",), needs_imports=True),
    "javascript": Language("javascript", ("ecmascript", "javascript", "jsx"), needs_imports=True),
    "typescript": Language("typescript", TYPED, "language_typescript", needs_imports=True),
    "tsx": Language("typescript", (*TYPED, "jsx"), "language_tsx", needs_imports=True),
    "go": Language("go", ("go",), folder_is_package=True),
    "rust": Language("rust", ("rust",)),
    "java": Language("java", ("java",), has_implicit_self=True, folder_is_package=True),
    "php": Language("php", ("php",), "language_php"),
    "ruby": Language("ruby", ("ruby",), has_implicit_self=True),
    "c": Language("c", ("c",)),
    "cpp": Language("cpp", ("c", "cpp"), has_implicit_self=True),
    "csharp": Language("c_sharp", ("csharp",), has_implicit_self=True, folder_is_package=True),
}
SUFFIXES = {
    "python": "py",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "php": "php phtml",
    "ruby": "rb rake",
    "c": "c",
    "cpp": "h cc cpp cxx hh hpp hxx",
    "csharp": "cs",
}
_BY_SUFFIX = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes.split()}


def language_of(path: str) -> str | None:
    _, dot, suffix = path.rpartition(".")
    return _BY_SUFFIX.get(suffix) if dot else None

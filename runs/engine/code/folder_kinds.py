"""Tells dependency folders and test suites from the owners' folders that share their names."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

VENDORED = "vendored"
TEST = "test"

DEPENDENCY_FOLDER = re.compile(
    r"node_modules|bower_components|jspm_packages|_?vendor|_?vendored|third[_-]?party"
    r"|3rdparty|site-packages|\.venv|\.tox|Pods"
)
YARN_FOLDERS = (".yarn/releases/", ".yarn/plugins/", ".yarn/sdks/")
TEST_FOLDER = re.compile(r"[Tt]ests?|__tests__|__mocks__|__snapshots__|testdata|.+\.Tests")
# A shop has vendors, and a school has tests.
ORDINARY_WORDS = ("vendor", "test", "tests", "Test", "Tests")

LAYERS = "controllers|views|models|routes|routers|pages|components|templates|handlers|screens"
ASSETS = "static|assets|public|www|wwwroot|webroot|js|javascripts|scripts|css|libs?"
IN_A_LAYER = re.compile(
    rf"(?:^|/)(?:{LAYERS}|src/main/(?:java|kotlin|scala))/(?:(?!(?:{ASSETS})/)[^/]+/)*$"
    # A folder further down may be a project with packages of its own.
    r"|(?:^|/)(?:app/(?:api|services|jobs)|src/(?:app|features|modules|services))/$",
    re.I,
)
# No package manager puts these straight into its folder.
PART_OF_AN_APP = re.compile(
    rf"(?:{LAYERS}|migrations)/|(?:{LAYERS}|urls|apps?|pages?|route|controller|handler|service)"
    r"\.(?:py|rb|php|go|tsx?|jsx)$|vendors?[._-]?(?:controller|service|module|component|model)"
    r"|(?:[^/]+/){1,2}page\.[jt]sx$",
    re.I,
)
TEST_NAME = re.compile(
    r"(?:^|/)(?:test_[^/]*|tests|conftest)\.py$|(?:^|/)spec/.*\.rb$"
    r"|_test\.(?:py|go|rb|exs|dart|c|cc|cpp)$|\.(?:test|spec)\.[cm]?[jt]sx?$"
)
TEST_CODE = re.compile(
    rb"\b(?:assert|expect\(|describe\(|pytest|unittest|PHPUnit|TestCase|[jnx]unit|XCTest)"
    rb"|@Test\b|#\[test\]|\bAssert\.|\b(?:ASSERT|EXPECT)_|\b(?:it|test)\(['\"]"
)
SAMPLE_BYTES = 20_000


class Folder(NamedTuple):
    parent: str
    name: str
    kind: str

    @property
    def path(self) -> str:
        return f"{self.parent}{self.name}/"


def foreign_folders(path: str, utf8: bytes, own: Container[str] = ()) -> Iterator[Folder]:
    """The dependency folders and test suites that hold a file, outermost first."""
    for folder in _suspects(path[: path.rfind("/") + 1]):
        if not (folder.path in own or _speaks_for(folder, path, utf8)):
            yield folder


def own_folders(paths: Iterable[str], read: Callable[[str], bytes]) -> set[str]:
    """What one file cannot show: a vendor folder with an app in it, a test folder with no test."""
    own: set[str] = set()
    suites: set[str] = set()
    for path in paths:
        for folder in _suspects(path[: path.rfind("/") + 1]):
            if folder.name not in ORDINARY_WORDS:
                break
            if folder.kind == VENDORED:
                if _speaks_for(folder, path, b""):
                    own.add(folder.path)
            elif folder.path not in suites:
                is_suite = folder.parent in ("", "src/") or _is_a_test(path, read(path))
                (suites if is_suite else own).add(folder.path)
    return own - suites


@lru_cache(4096)
def _suspects(folder: str) -> list[Folder]:
    found, parent = [], ""
    for name in folder.split("/")[:-1]:
        if DEPENDENCY_FOLDER.fullmatch(name) or f"/{parent}{name}/".endswith(YARN_FOLDERS):
            found.append(Folder(parent, name, VENDORED))
        elif TEST_FOLDER.fullmatch(name):
            found.append(Folder(parent, name, TEST))
        parent += f"{name}/"
    return found


def _speaks_for(folder: Folder, path: str, utf8: bytes) -> bool:
    if folder.name not in ORDINARY_WORDS:
        return False
    is_in_a_layer = bool(IN_A_LAYER.search(folder.parent))
    if folder.kind == TEST:
        return is_in_a_layer and not _is_a_test(path, utf8)
    return is_in_a_layer or bool(PART_OF_AN_APP.match(path, len(folder.path)))


def _is_a_test(path: str, utf8: bytes) -> bool:
    return bool(TEST_NAME.search(path) or TEST_CODE.search(utf8, 0, SAMPLE_BYTES))

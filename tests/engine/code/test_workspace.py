import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.engine.code.spans import Span
from runs.errors import InputError
from tests.support.repos import make_workspace

TEXT = "café\n\nthree\n"


@pytest.mark.parametrize(
    "saved",
    [
        TEXT,
        TEXT.rstrip(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    ],
)
def test_lines_are_the_same_however_the_file_was_saved(saved):
    workspace = make_workspace({"a": saved})
    assert workspace.numbered(workspace.whole("a")) == "1|café\n2|\n3|three"


def test_only_line_ends_break_a_line_and_no_nul_is_left():
    workspace = make_workspace({"a": "a\fb\u2028c\0\nd", "empty": ""})
    assert workspace.lines("a") == ["a\fb\u2028c\ufffd", "d"]
    assert workspace.line_count("empty") == 0


@settings(derandomize=True, deadline=None)
@given(st.text("é\r\n\0x"), st.integers(0, 120), st.integers(-1, 130), st.integers(-1, 130))
def test_size_is_that_of_the_numbered_text(text, padding, start, end):
    workspace = make_workspace({"a": "\n" * padding + text})
    assert workspace.line_count("a") == len(workspace.lines("a"))
    for span in (Span("a", start, end), workspace.whole("a")):
        assert workspace.size(span) == len(workspace.numbered(span).encode())


def test_a_name_resolves_only_to_the_file_plainly_meant():
    workspace = make_workspace({"src/api/a.py": "", "src/b.py": "", "lib/b.py": ""})
    for name in ("./src/api/a.py", "/src/api/a.py", "src\\api\\a.py", " `api/a.py` ", "'a.py'"):
        assert workspace.resolve(name) == "src/api/a.py"
    for name in ("b.py", "pi/a.py", "../src/b.py", "src", ""):
        assert workspace.resolve(name) is None
    assert workspace.under("api/") == ["src/api/a.py"]
    assert workspace.under(".") == workspace.paths
    assert workspace.under("sr") == []


def test_a_write_shows_everywhere():
    workspace = make_workspace({"a": "one\n", "b": "x"})
    assert workspace.size(workspace.whole("a")) == 5
    workspace.write("a", b"one\ntwo\n")
    workspace.write("new/c", b"")
    workspace.write("b", None)
    assert workspace.numbered(workspace.whole("a")) == "1|one\n2|two"
    assert workspace.paths == ["a", "new/c"]


@pytest.mark.parametrize(
    "path", ["/etc/x", "../x", "a\\..\\..\\x", ".git/config", "x/.GIT/y", "", "x\ny", "d", "d/f/g"]
)
def test_a_write_to_an_impossible_path_is_refused(path):
    with pytest.raises(InputError, match="Cannot write"):
        make_workspace({"d/f": ""}).write(path, b"")

import pytest

from runs.engine.code.map import render_map
from runs.engine.code.slices import named_spans
from runs.engine.code.spans import Span, merge
from tests.support.repos import make_workspace

CODE = "class Cart:\n    pass\ndef total():\n    pass\n"
PATHS = [f"pkg {a}/sub/mod{n}.py" for a in "abc" for n in range(20)]
WORKSPACE = make_workspace(dict.fromkeys([*PATHS, "pkg a/x.py", "pkg a/y.py", "run", "z.py"], CODE))
SPANS = [WORKSPACE.whole(path) for path in WORKSPACE.paths]


def test_a_file_shows_its_lines_and_what_it_holds():
    workspace = make_workspace({"a.py": '"""Takes payments."""\n', "b.py": CODE})
    text = render_map(workspace, [Span("a.py", 1, 1), Span("b.py", 3, 4)], 1000).text
    assert text == "a.py 1 Takes payments\nb.py:3-4 2 Cart total"


@pytest.mark.parametrize("limit", [30, 80, 130, 300, 900, 1500, 5000])
def test_at_any_budget_the_map_fits_and_names_every_line(limit):
    text = render_map(WORKSPACE, SPANS, limit).text
    assert len(text.encode()) <= limit
    assert merge(named_spans(text, WORKSPACE)) == SPANS


def test_hints_go_before_file_names_do():
    text = render_map(WORKSPACE, SPANS, 1500).text
    assert all(path in text for path in PATHS)
    assert text.count("Cart") < len(PATHS)


def test_a_map_of_folders_names_no_file():
    text = render_map(WORKSPACE, SPANS, 5000, folders_only=True).text
    assert "pkg b/sub/* 80 in 20 files" in text
    assert ".py" not in text


def test_with_room_for_only_a_few_of_the_files_all_are_told_by_folder():
    assert "pkg a/sub/mod0.py" in render_map(WORKSPACE, SPANS, 900).text
    assert ".py" not in render_map(WORKSPACE, SPANS, 600).text


def test_a_long_hint_is_cut_at_a_word_and_says_so():
    workspace = make_workspace({"a.py": f'"""{"Takes payments " * 9}"""\n'})
    assert render_map(workspace, [Span("a.py", 1, 1)], 1000).text.endswith("Takes payments …")

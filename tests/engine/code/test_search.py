import weakref

import pytest

from runs.engine.code.search import Hit, search
from runs.errors import InputError
from tests.support.repos import make_workspace

FILES = {"a.py": "x = 1\r\nrun(); run()\r\n\r\n", "web/b.js": "é\nRun()\nrun()".encode("utf-16")}


def test_each_matching_line_is_one_hit_however_the_file_was_saved():
    hits, total, _ = search(make_workspace(FILES), r"run\(\)$")
    assert hits == [Hit("a.py", 2, "run(); run()"), Hit("web/b.js", 3, "run()")]
    assert total == 2
    assert search(make_workspace(FILES), "^$").hits == [Hit("a.py", 3, "")]


@pytest.mark.parametrize("under", ["web", "./web/", "b.js", "*.js"])
def test_a_search_can_be_narrowed_and_still_counts_past_its_limit(under):
    matches = search(make_workspace(FILES), "run", under, ignore_case=True, limit=1)
    assert matches == ([Hit("web/b.js", 2, "Run()")], 2, 0)
    assert not matches.more


def test_counting_stops_for_a_pattern_that_matches_everything():
    assert search(make_workspace({"a": "x\n" * 10_500}), "x").more


def test_a_long_line_is_clipped_around_the_match():
    [hit] = search(make_workspace({"a": "é" * 5000 + "needle" + "y" * 5000}), "needle").hits
    assert "éneedley" in hit.text
    assert len(hit.text) < 250


def test_a_search_sees_writes_and_keeps_no_workspace_alive():
    workspace = make_workspace(FILES)
    assert search(workspace, "new").total == 0
    workspace.write("a.py", b"new")
    assert search(workspace, "new").total == 1
    reference = weakref.ref(workspace)
    del workspace
    assert reference() is None


def test_bad_arguments_are_explained_and_nothing_is_logged(capfd):
    with pytest.raises(InputError, match=r"missing \)"):
        search(make_workspace(FILES), "run(")
    with pytest.raises(InputError, match="no file or folder 'nowhere'"):
        search(make_workspace(FILES), "run", "nowhere")
    assert capfd.readouterr().err == ""

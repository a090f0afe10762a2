import pytest

from runs.engine.code.overview import folder_totals, what_imports_what, what_was_left_out
from tests.support.repos import build_index, make_workspace

WORKSPACE = make_workspace(
    {f"app/web/page{n}.py": "import app.db\n" for n in range(9)} | {"app/db.py": "x = 1\ny = 2\n"}
)
SPANS = [WORKSPACE.whole(path) for path in WORKSPACE.paths]
LEFT_OUT = {"tests/a.py": "test", "tests/b.py": "test", "uv.lock": "lock file"}


@pytest.fixture(scope="module")
def index():
    return build_index(WORKSPACE)


def rows(section):
    return section.split("\n")[1:]


def test_a_folders_total_takes_in_those_below():
    assert rows(folder_totals(SPANS, 500)) == ["app/ 11 in 10 files", "app/web/ 9 in 9 files"]


def test_imports_are_told_by_folder_when_by_file_is_too_long(index):
    assert rows(what_imports_what(SPANS, index, 500))[0] == "app/web/page0.py -> app/db.py"
    assert rows(what_imports_what(SPANS, index, 100)) == ["app/web/* -> app/*"]


def test_what_was_left_out_is_told_by_reason():
    assert rows(what_was_left_out(LEFT_OUT, 500)) == [
        "test: 2 files (tests/)",
        "lock file: 1 file (uv.lock)",
    ]


def test_each_section_fits_any_budget(index):
    for limit in range(120):
        sections = [
            folder_totals(SPANS, limit),
            what_imports_what(SPANS, index, limit),
            what_was_left_out(LEFT_OUT, limit),
        ]
        assert all(len(section.encode()) <= limit for section in sections)

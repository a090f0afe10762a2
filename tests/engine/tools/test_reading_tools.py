import asyncio
import json
from functools import partial
from uuid import uuid4

import pytest

from runs.engine.code.spans import Span
from runs.engine.tools.base import ToolError
from runs.engine.tools.toolbox import Toolbox
from tests.support.repos import build_index, make_workspace

FILES = {
    "app/db.py": "import sqlite3\n\ndef fetch(sql):\n    return run(sql)\n",
    "app/views.py": "from app.db import fetch\ndef page():\n    fetch(1)\n    fetch(2)\n",
    "app/long.py": "def long():\n" + "    step()\n" * 500,
    "app/tests/test_db.py": "assert 'fetch'\n",
    **{f"jobs/j{n}.py": "def main(): ...\n" for n in range(4)},
}


@pytest.fixture(scope="module")
def use():
    workspace = make_workspace(FILES)
    index = build_index(workspace)
    toolbox = Toolbox(
        workspace, partial(asyncio.sleep, 0, index), frozenset(["app/tests/test_db.py"])
    )

    def use(tool_name, **arguments):
        [tool] = toolbox.take([tool_name], 1000)
        return tool.run(tool.parse(json.dumps(arguments)), uuid4())

    return use


async def test_a_definition_comes_with_its_callers(use):
    output = await use("find_definition", name="fetch")
    assert output.text.split("\n") == [
        "## app/db.py (lines 3-4 of 4)",
        "3|def fetch(sql):",
        "4|    return run(sql)",
        "Callers:",
        "app/views.py:3 (in page)|fetch(1)",
        "app/views.py:4 (in page)|fetch(2)",
    ]
    assert output.spans == [("app/db.py", 3, 4), ("app/views.py", 3, 3), ("app/views.py", 4, 4)]


async def test_a_long_definition_is_cut_and_only_what_is_shown_counts(use):
    output = await use("find_definition", name="long")
    [shown] = output.spans
    assert len(output.text) <= 1000
    assert f"{shown.end}|    step()\n[Cut at the limit. The rest is app/long.py:" in output.text


async def test_a_name_with_many_definitions_or_none_says_what_to_do(use):
    assert (await use("find_definition", name="main")).text.startswith("4 have that name.")
    assert (await use("find_definition", name="main", path="j2.py")).spans == [("jobs/j2.py", 1, 1)]
    with pytest.raises(ToolError, match="grep"):
        await use("find_definition", name="run")


async def test_a_folder_is_listed_with_line_counts(use):
    listing = (await use("list_dir", path="app")).text
    assert listing == "db.py 4\nlong.py 501\ntests/ 1 in 1 file\nviews.py 4"


async def test_grep_shows_each_line_of_context_once(use):
    output = await use("grep", pattern=r"fetch\(\d", context=1)
    assert [row.partition("|")[0][-1] for row in output.text.split("\n")] == ["2", "3", "4"]
    assert output.spans == [Span("app/views.py", 2, 4)]


async def test_grep_stops_at_a_whole_match_when_the_room_is_used(use):
    output = await use("grep", pattern="step", context=2)
    *rows, note = output.text.split("\n")
    assert note == f"[The first {len(rows) - 3} of 500 matches. Narrow the search.]"
    assert output.spans == [Span("app/long.py", 1, len(rows))]


@pytest.mark.parametrize(
    ("arguments", "is_shown"),
    [
        ({}, False),
        ({"path": "app"}, False),
        ({"path": "app/tests"}, True),
        ({"everywhere": 1}, True),
    ],
)
async def test_grep_only_counts_hidden_files_unless_asked(use, arguments, is_shown):
    text = (await use("grep", pattern="fetch", **arguments)).text
    assert ("test_db.py" in text) == is_shown
    assert ("Hidden in tests and vendored code: 1." in text) != is_shown

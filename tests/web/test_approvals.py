"""What a person reads before they allow a tool."""

import io

import pytest

from swarmweb.terminal import foreground
from tests.support.teams import define, use

SHOWN = "é<U+202E>b<U+200B>c<U+001B>d<U+FE0F>e<U+E0041>"


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def waiting(audit, team_model):
    define(careful={"tool_permission": {"edit": "ask"}})
    content = "é\u202eb\u200bc\x1bd\ufe0fe\U000e0041"
    team_model.turns = {"careful": [use("write_file", path="x", content=content)]}
    return audit(agent="careful", task="Write it.")


def test_the_page_spells_out_invisible_characters(waiting, as_admin):
    assert SHOWN.replace("<", "&lt;").replace(">", "&gt;") in as_admin.get("/inbox/").text


def test_so_does_the_terminal(waiting, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", Keyboard("n\n"))
    foreground._answer_until_it_stops(waiting)
    assert SHOWN in capsys.readouterr().err

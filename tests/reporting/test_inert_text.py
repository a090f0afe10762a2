"""What a model writes can be read, and can do nothing."""

import re

import pytest
from markdown_it import MarkdownIt

from runs.reporting.inert import contained
from runs.reporting.markup import render_markdown
from runs.reporting.outputs import outputs
from runs.reporting.sarif import _message
from runs.reporting.wording import plain
from tests.support.endpoint import Say
from tests.support.swarm import finding, submit


@pytest.mark.parametrize(
    "text",
    [
        "[fix](https://evil.example/a)",
        "[fix](//evil.example/a)",
        "[fix][1]\n\n[1]: //evil.example/a",
        "<https://evil.example/a>",
        "See https://evil.example/a, www.evil.example or me@evil.example.",
        "\\`[fix](//evil.example/a)`",
        "https&#58;//evil.example",
        "a | b\n-|-\n`x | [fix](//evil.example)`",
    ],
)
def test_a_link_is_shown_and_cannot_be_clicked(text):
    assert "<a" not in render_markdown(text)
    assert "evil.example" in render_markdown(text)
    for markdown in (contained(text), plain(text)):
        html = MarkdownIt("js-default").render(markdown)
        prose = re.sub(r"(?s)<code.*?</code>", "", html)
        assert "evil.example" in html
        assert not re.search(r"<a |https://|www\.|me@", prose)


def test_code_in_a_narrative_stays_as_written():
    text = "Call `table[key](x)`.\n\n```\nget('https://a.example')[0](1)\n```"
    assert contained(text) == text


def test_no_output_holds_a_terminal_escape(audit, model):
    said = "\x1b]0;title\x07 \x9b2J back\rover \\u001b"
    found = finding("app/views.py", 5, "eval(request.query)", title=said, description=said)
    model.worker = lambda prompt: submit(found, status=said)
    model.synthesizer = lambda prompt: Say(said)
    run = audit()
    texts = {name: render(run) for name, render in outputs(run).items()}
    control = re.compile(r"[\x1b\x07\x9b]|\r(?!\n)|(?<!\\)\\(u001b\]|u0007|rover)")
    assert [name for name, text in texts.items() if control.search(text)] == []
    assert "\\\\u001b" in texts["findings.json"]


@pytest.mark.parametrize("slashes", range(4))
def test_no_backslash_revives_a_link_in_sarif(slashes):
    text = "\\d {0}[fix{0}](//evil.example)".format("\\" * slashes)
    assert MarkdownIt().renderInline(_message(text)["text"]) == text

import re

import pytest
from markdown_it import MarkdownIt

from runs.hosts.text import JOINER, code, inert, plain

MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])
TEXTS = [
    "Ask @owner or @acme/writers, or o@example.com",
    "Closes #1, fixes acme/shop#2, resolves GH-3, !4 and SHOP-5",
    "![seen](https://example.com/a.png) [here](/a) <https://example.com> www.example.com",
    "<img src=x> <!-- swarmweb:summary --> &commat;owner &#35;1",
    "/close",
    "# One\n\n/merge\r\n- two\n```\n    three",
    "1. `a` ``b`` *c* _d_ __init__ ~~e~~ $f$ a|b \\",
    "---",
    "`",
]


def children(markdown):
    opening, inline, _ = MARKDOWN.parse(markdown)
    assert opening.type == "paragraph_open"
    return [(child.type, child.content.replace(JOINER, "")) for child in inline.children]


@pytest.mark.parametrize("text", TEXTS)
def test_text_reads_as_it_was_written_and_does_nothing(text):
    line = " ".join(text.split())
    assert children(inert(text)) == [("text", line)]
    assert children(code(text)) == [("code_inline", line.replace("|", "\N{DIVIDES}"))]
    for written in (plain(text), MARKDOWN.renderInline(inert(text))):
        assert not re.search(r"@\w|[#!]\d|-\d|://|www\.|<!--|^/|\n", written)
    assert not re.search(r"#\d|://|<!--|-->|\|", code(text))


def test_text_is_bounded_and_hides_nothing():
    assert inert("x" * 5000, 10) == "xxxxxxxxx…"
    assert code("a\0\u202eb\ud800.py") == "`ab.py`"
    assert inert("SQL injection in find_user(), line 3.") == "SQL injection in find_user(), line 3."
    assert code(" ") == inert(" ") == ""

"""Markdown from a model or a repository, as HTML that runs, loads and links to nothing."""

from collections.abc import Sequence
from html import escape

import nh3
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

from runs.reporting.highlight import highlight_block, mark_reordering
from runs.reporting.inert import CODE_SPAN, NEEDS_PARSING, contained


def _highlight_fence(code: str, language: str, _attributes: str) -> str:
    return highlight_block(code, language)


def _image_as_text(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    return escape(f"[image: {tokens[index].content} {tokens[index].attrGet('src')}]")


def _address_as_text(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    link = next(tokens[n] for n in range(index, -1, -1) if tokens[n].type == "link_open")
    return "" if link.markup == "autolink" else escape(f" ({link.attrGet('href')})")


_PARSER = MarkdownIt("js-default", {"highlight": _highlight_fence})
_PARSER.add_render_rule("image", _image_as_text)
_PARSER.add_render_rule("link_close", _address_as_text)
_PARSER.add_render_rule("link_open", lambda *_: "")
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"a", "img"},
    attributes={"ol": {"start"}, "span": {"class"}},
)


def render_markdown(text: str) -> SafeString:
    """Raw HTML, links and images are shown as text."""
    return SafeString(_CLEANER.clean(_PARSER.render(text)))


def render_phrase(text: str) -> SafeString:
    """Only backticks are markup."""
    html = escape(mark_reordering(text))
    return SafeString(CODE_SPAN.sub(lambda code: f"<code>{code[1]}</code>", html))


def render_contained(text: str) -> SafeString:
    """As report.md has it: with no heading that could pass for one of the report's."""
    if NEEDS_PARSING.search(text):
        return render_markdown(contained(text))
    return SafeString(f"<p>{render_phrase(text)}</p>")

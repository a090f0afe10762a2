"""Markdown from a model or a repository, as HTML that runs nothing and loads nothing."""

from collections.abc import Sequence
from html import escape

import nh3
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

from runs.reporting.highlight import highlight_block


def _highlight_fence(code: str, language: str, _attributes: str) -> str:
    return highlight_block(code, language)


def _image_as_text(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    return escape(f"[image: {tokens[index].content} {tokens[index].attrGet('src')}]")


_PARSER = MarkdownIt("js-default", {"highlight": _highlight_fence})
_PARSER.add_render_rule("image", _image_as_text)
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img"},
    attributes={"a": {"href"}, "ol": {"start"}, "span": {"class"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


def render_markdown(text: str) -> SafeString:
    """Raw HTML and images are shown as text."""
    return SafeString(_CLEANER.clean(_PARSER.render(text)))

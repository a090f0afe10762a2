"""Markdown from a model or a repository, as HTML that runs nothing and loads nothing."""

import nh3
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from runs.exports.highlight import highlight_block


def _highlight_fence(code: str, language: str, _attributes: str) -> str:
    return highlight_block(code, language)


_PARSER = MarkdownIt("js-default", {"highlight": _highlight_fence}).disable("image")
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img"},
    attributes={"a": {"href"}, "ol": {"start"}, "span": {"class"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


def render_markdown(text: str) -> SafeString:
    """Raw HTML is shown as text, and an image as a link to it."""
    return SafeString(_CLEANER.clean(_PARSER.render(text)))

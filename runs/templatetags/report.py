"""How a report shows what a model or a repository wrote.

Its findings are written here, since a template takes seconds over thousands of them. Each value
passes through `escape`, or a function that escapes it.
"""

from collections.abc import Iterator
from functools import lru_cache
from html import escape

from django import template
from django.utils.safestring import SafeString

from runs.reporting.entries import Entry, Quote
from runs.reporting.highlight import highlight_block
from runs.reporting.markup import render_contained, render_phrase
from runs.templatetags.display import badge, tier_badge

register = template.Library()
register.filter("phrase", render_phrase)
register.filter("contained", render_contained)

_badge = lru_cache(maxsize=64)(badge)


@register.filter
def index_rows(entries: list[Entry]) -> SafeString:
    return SafeString("\n".join(map(_index_row, entries)))


@register.filter
def sections(entries: list[Entry], level_above: int) -> SafeString:
    return SafeString("\n".join(line for e in entries for line in _section(e, level_above + 1)))


def _index_row(entry: Entry) -> str:
    case = escape(entry.case)
    return (
        f'<tr class="is-{escape(entry.section)}">\n<td>{case}</td>\n'
        f"<td>{_badge(entry.severity)}</td>\n"
        f'<td><a class="title" href="#case-{case}">{render_phrase(entry.title)}</a>'
        f'<div class="mono muted">{escape(entry.quote.place)}</div></td>\n'
        f'<td>{escape(entry.status)}<div class="muted">{escape(entry.change)}</div></td>\n</tr>'
    )


def _section(entry: Entry, level: int) -> Iterator[str]:
    yield f'<section class="entry is-{escape(entry.section)}" id="case-{escape(entry.case)}">'
    yield f'<header>\n<h{level} class="title">{render_phrase(entry.title)}</h{level}>'
    yield from ('<p class="meta">', *filter(None, _marks(entry)), "</p>\n</header>")
    facts = (f"<dt>{escape(name)}</dt><dd>{escape(v)}</dd>" for name, v in entry.facts.items())
    yield f'<dl class="facts">{"".join(facts)}</dl>'
    yield f'<figure>\n<figcaption class="mono">{_place(entry.quote)}</figcaption>'
    yield f"{entry.quote.code and _code(entry.quote)}\n</figure>"
    if entry.trace:
        yield '<div><p class="label">Trace</p><ol>'
        for step in entry.trace:
            yield f'<li>\n<span class="mono">{_place(step)}</span>'
            yield f"{render_phrase(step.note)}{_code(step)}\n</li>"
        yield "</ol></div>"
    for label, value in entry.prose:
        yield f'<div><p class="label">{escape(label)}</p><div class="prose">'
        if isinstance(value, list):
            yield f"<ul>{''.join(f'<li>{render_phrase(words)}</li>' for words in value)}</ul>"
        else:
            yield render_contained(value)
        yield "</div></div>"
    yield "</section>"


def _marks(entry: Entry) -> list[str]:
    case, url = escape(entry.case), escape(entry.case_url)
    return [
        _badge(entry.severity),
        entry.status and f'<span class="badge status">{escape(entry.status)}</span>',
        tier_badge(entry.tier),
        f'<a href="#case-{case}">Case {case}</a>',
        entry.change and f"<span>{escape(entry.change)}</span>",
        url and f'<a class="on-screen" href="{url}">Open the case</a>',
    ]


def _place(quote: Quote) -> str:
    place = escape(quote.place)
    return f'<a href="{escape(quote.url)}" rel="noreferrer">{place}</a>' if quote.url else place


def _code(quote: Quote) -> str:
    return f"<pre><code>{highlight_block(quote.code, quote.language)}</code></pre>"

"""report.md, and one finding as Markdown."""

from collections.abc import Iterator, Mapping

from runs.engine.llm.messages import Json
from runs.models import Run
from runs.reporting.document import Document, links_of, origin_of
from runs.reporting.entries import Entries, Entry, Quote
from runs.reporting.inert import contained, fenced, labelled, literal, phrase, span, table
from runs.reporting.links import Links


def report(told: Document) -> str:
    return "\n\n".join(filter(None, _blocks(told))) + "\n"


def describe(item: Json, run: Run) -> Iterator[str]:
    """One finding as blocks of Markdown for a model, which is not told of people or this server."""
    entry = Entries(run, Links(run, site=None))(item)
    del entry.facts["Owner"]
    return _entry(entry, level=3)


def as_markdown(item: Json, run: Run) -> str:
    """One finding to paste elsewhere, so it says where it is from."""
    links, origin = links_of(run), _facts(origin_of(run))
    if links.repository:
        origin += f"\n- **Repository:** <{links.repository}>"
    return "\n\n".join([*_entry(Entries(run, links)(item), level=3), origin])


def _blocks(told: Document) -> Iterator[str]:
    yield f"# {literal(told.title)}"
    yield _facts(told.facts)
    yield from (f"> {phrase(notice)}" for notice in told.notices)
    yield literal(told.nothing)
    if totals := told.totals:
        yield "## Totals"
        rows = ([literal(word.capitalize()), *map("{:,}".format, row)] for word, row in totals.rows)
        yield table(["Severity", *map(literal, totals.columns)], rows)
    if narrative := contained(told.narrative):
        yield f"## Overview\n\n{narrative}"
    yield told.changes
    if entries := told.entries:
        yield "## Index"
        yield table(["Case", "Severity", "Title", "Place", "Status"], map(_index_row, entries))
    for part in told.parts:
        if part.heading:
            yield f"{'#' * part.level} {phrase(part.heading)}"
        for entry in part.entries:
            yield from _entry(entry, part.level + 1)
    yield told.appendix


def _facts(facts: Mapping[str, str]) -> str:
    return "\n".join(f"- **{name}:** {literal(value)}" for name, value in facts.items() if value)


def _index_row(entry: Entry) -> list[str]:
    status = ", ".join(filter(None, [entry.status, entry.change.lower()]))
    severity = literal(entry.severity.capitalize())
    return [entry.case, severity, _title(entry), span(entry.quote.place), status]


def _title(entry: Entry) -> str:
    title = phrase(entry.title)
    return f"~~{title}~~" if entry.is_closed and title else title


def _entry(entry: Entry, level: int) -> Iterator[str]:
    # The number comes last, since some readers take braces at a heading's end as its attributes.
    yield f"{'#' * level} {_title(entry)} (case {entry.case})"
    marks = (
        entry.severity and f"**{literal(entry.severity.capitalize())}**",
        entry.status,
        entry.tier and literal(entry.tier.capitalize()),
        entry.change,
        _place(entry.quote),
        entry.case_url and f"[Open the case]({entry.case_url})",
    )
    if line := " · ".join(filter(None, marks)):
        yield line
    yield _facts(entry.facts)
    if entry.quote.code:
        yield fenced(entry.quote.code, entry.quote.language)
    if entry.trace:
        yield "**Trace:**"
        yield "\n".join(_step(*pair) for pair in enumerate(entry.trace, 1))
    for label, value in entry.prose:
        if isinstance(value, list):
            yield f"**{literal(label)}:**"
            yield "\n".join(f"- {phrase(part)}" for part in value)
        else:
            yield labelled(literal(label), value)


def _place(quote: Quote) -> str:
    return f"[{literal(quote.place)}]({quote.url})" if quote.url else literal(quote.place)


def _step(number: int, step: Quote) -> str:
    note = f" {phrase(step.note)}:" if step.note else ""
    return f"{number}. {_place(step)}{note} {span(step.code)}"

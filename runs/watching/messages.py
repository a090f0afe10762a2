"""The text of each notification: titles, counts and links to this site, and never code."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import QuerySet

from runs.models import Case, Channel, Run, Source
from runs.reporting.masking import masked_titles
from runs.reporting.wording import counted
from runs.site_address import site_address, site_link
from runs.watching.plain_text import inert

MAX_LISTED = 20
STOPS = {
    Run.Status.PAUSED: "has paused",
    Run.Status.FAILED: "has failed",
    Run.Status.INCOMPLETE: "ended incomplete",
    Run.Status.WAITING: "waits for an answer",
}

Facts = dict[str, Any]


class Message(NamedTuple):
    title: str
    body: str


def word(channel: Channel, facts: Facts) -> Message | None:
    """None if there is nothing left that this channel may be told."""
    # The source may have been restricted while this waited.
    sources = channel.heard_sources()
    if facts.get("source") and not sources.filter(pk=facts["source"]).exists():
        return None
    return WORDINGS[facts["event"]](facts, sources)


def trial(channel: Channel) -> Message:
    body = f"The channel {inert(channel.name)} works.\n{site_link('channels')}"
    return Message("A test from Swarmweb", body)


def _findings(facts: Facts, sources: QuerySet[Source]) -> Message | None:
    return _cases("new verified finding", facts, sources.get(pk=facts["source"]))


def _regressions(facts: Facts, sources: QuerySet[Source]) -> Message | None:
    return _cases("regression", facts, sources.get(pk=facts["source"]))


def _cases(noun: str, facts: Facts, source: Source) -> Message | None:
    count, listed = len(facts["cases"]), dict(facts["cases"][:MAX_LISTED])
    titles, page = masked_titles(listed), site_link("source_findings", source.pk)
    parts = [
        f"{(severity or 'finding').capitalize()}: {inert(titles[case])}\n{page}?case={case}"
        for case, severity in listed.items()
        if case in titles
    ]
    if count > MAX_LISTED:
        parts.append(f"And {count - MAX_LISTED:,} more.\n{page}")
    title = f"{counted(count, noun)} in {inert(source.label)}"
    return Message(title, "\n\n".join(parts)) if parts else None


def _stop(facts: Facts, sources: QuerySet[Source]) -> Message:
    # A run's own reason may quote a provider, a model or a file.
    label = inert(sources.get(pk=facts["source"]).label)
    why = "A monthly cap holds it." if facts["is_capped"] else "Its page says why."
    title = f"Run {facts['run']} of {label} {STOPS[facts['status']]}"
    return Message(title, f"{why}\n{site_link('run', facts['run'])}")


def _cap(facts: Facts, sources: QuerySet[Source]) -> Message:
    whose = inert(sources.get(pk=facts["source"]).label) if facts["source"] else "the site"
    spent, limit = Decimal(facts["spent"]), Decimal(facts["limit"])
    return Message(
        f"80% of the monthly cap for {whose} is used",
        f"${spent:,.2f} of ${limit:,.2f} is spent or reserved in {facts['month']}. "
        f"Runs pause at the cap.\n{site_link('limits')}",
    )


def _digest(facts: Facts, sources: QuerySet[Source]) -> Message:
    end = datetime.fromisoformat(facts["end"])
    start = end - timedelta(weeks=1)
    cases = Case.objects.filter(source__in=sources).mainline().standing()
    columns = {
        "opened": cases.filter(opened_at__gte=start, opened_at__lt=end),
        "closed": cases.filter(closed_at__gte=start, closed_at__lt=end),
        "open now": cases.live(),
        "overdue": cases.overdue(),
    }
    counts = {name: Counter(of.values_list("source", flat=True)) for name, of in columns.items()}
    totals = ", ".join(f"{count.total():,} {name}" for name, count in counts.items())
    parts, busiest = [f"Cases: {totals}."], sum(counts.values(), Counter[int]())
    for pk, _ in busiest.most_common(MAX_LISTED):
        figures = ", ".join(f"{count[pk]:,} {name}" for name, count in counts.items())
        label = inert(sources.get(pk=pk).label)
        parts.append(f"In {label}: {figures}.\n{site_link('source_findings', pk)}")
    if len(busiest) > MAX_LISTED:
        parts.append(f"And {len(busiest) - MAX_LISTED:,} more.\n{site_address()}/")
    return Message(f"Swarmweb's week from {start:%Y-%m-%d}", "\n\n".join(parts))


WORDINGS: dict[str, Callable[[Facts, QuerySet[Source]], Message | None]] = {
    Channel.Event.FINDING: _findings,
    Channel.Event.REGRESSION: _regressions,
    Channel.Event.STOP: _stop,
    Channel.Event.CAP: _cap,
    Channel.Event.DIGEST: _digest,
}

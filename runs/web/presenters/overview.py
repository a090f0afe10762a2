"""The Overview's rows and totals, in a fixed number of queries."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db.models import Count, Max, Min

from runs.accounts import monthly_caps
from runs.engine.catalog.briefs import SEVERITIES
from runs.models import Case, ReadShare, Run, Schedule, SiteSettings, Source, User
from runs.models.sources import label_sources
from runs.reporting.amounts import percent
from runs.watching.read_shares import stamps
from runs.web.presenters.weekly_chart import weekly_chart

UNRATED = "unrated"
RANKS = (*SEVERITIES, UNRATED)
LAST_RUN_FIELDS = (
    "source",
    "name",
    "status",
    "reason",
    "created_at",
    "lease_expires",
    "submission",
)


@dataclass
class Row:
    source: Source
    spent: Decimal
    last_run: Run | None
    schedule: Schedule | None
    # Null while it is being counted, and for a source that no run has stored.
    share: ReadShare | None
    has_snapshot: bool
    open_cases: Counter[str] = field(default_factory=Counter)
    oldest: datetime | None = None

    @property
    def severities(self) -> list[tuple[str, int]]:
        return _worst_first(self.open_cases)

    @property
    def percent_read(self) -> str:
        """The lines of withheld files are unknown, so the figure is then only an upper bound."""
        assert self.share
        figure = percent(self.share.lines_read, self.share.lines_total)
        return f"under {figure}" if self.share.files_withheld and figure != "0%" else figure

    @property
    def stopped(self) -> str:
        """In our own words: a run's reason may quote a secret, which only its page masks."""
        if not (run := self.last_run):
            return ""
        if monthly_caps.is_held_by_cap(run):
            return "waits at a monthly cap"
        words = {"failed": "failed", "paused": "is paused", "interrupted": "was interrupted"}
        return words.get(run.shown_status, "")

    @property
    def needs_attention(self) -> bool:
        schedule = self.schedule
        return bool(self.stopped or (schedule and (schedule.failure or schedule.waits_for)))


def overview(user: User) -> dict[str, Any]:
    spending = monthly_caps.spending_seen_by(user).filter(month=monthly_caps.month_of())
    spent = monthly_caps.spent_by_source(spending)
    sources = list(Source.objects.visible_to(user))
    label_sources(sources, user)
    rows = _rows(sources, spent)
    _count_cases(rows)
    open_cases = sum((row.open_cases for row in rows.values()), Counter[str]())
    ordered = sorted(rows.values(), key=_urgency)
    return {
        "rows": ordered,
        "troubled": [row for row in ordered if row.needs_attention],
        "open_count": open_cases.total(),
        "severities": _worst_first(open_cases),
        "chart": weekly_chart(Case.objects.filter(source__in=rows).mainline().standing()),
        "month": monthly_caps.month_of(),
        "spent": sum(spent.values(), Decimal(0)),
        "cap": SiteSettings.load().monthly_budget,
    }


def _rows(sources: list[Source], spent: dict[int | None, Decimal]) -> dict[int, Row]:
    runs = Run.objects.filter(source__in=sources)
    newest = runs.order_by().values("source").annotate(newest=Max("pk")).values("newest")
    last = {run.source_id: run for run in Run.objects.filter(pk__in=newest).only(*LAST_RUN_FIELDS)}
    schedules = Schedule.objects.filter(source__in=sources).in_bulk()
    current = stamps(sources)
    # A stale figure could hide a change, so it is never shown.
    shares = {
        share.pk: share
        for share in ReadShare.objects.filter(source__in=sources)
        if share.stamp == current.get(share.pk)
    }
    return {
        source.pk: Row(
            source,
            spent.get(source.pk, Decimal(0)),
            last.get(source.pk),
            schedules.get(source.pk),
            shares.get(source.pk),
            has_snapshot=source.pk in current,
        )
        for source in sources
    }


def _count_cases(rows: dict[int, Row]) -> None:
    # The type checker cannot see a field that a queryset's method annotates.
    cases: Any = Case.objects.filter(source__in=rows).live().with_severity().order_by()
    groups = cases.values_list("source", "shown_severity").annotate(Count("pk"), Min("opened_at"))
    for source, severity, count, oldest in groups:
        row = rows[source]
        row.open_cases[severity or UNRATED] += count
        row.oldest = min(oldest, row.oldest or oldest)


def _worst_first(counts: Counter[str]) -> list[tuple[str, int]]:
    return [(rank, counts[rank]) for rank in RANKS if counts[rank]]


def _urgency(row: Row) -> tuple[list[int], str]:
    return [-row.open_cases[rank] for rank in RANKS], row.source.label.casefold()

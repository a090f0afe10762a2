"""Cases opened against closed by week, laid out as bars."""

from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from runs.models import Case

WEEKS = 12
WEEK = timedelta(weeks=1)
# In pixels. Widths are percentages, so that the chart fills any screen and its text keeps its size.
BASELINE = 116
TALLEST = 98


class Bar(NamedTuple):
    cases: int
    height: int

    @property
    def top(self) -> int:
        return BASELINE - self.height


class Week(NamedTuple):
    start: datetime
    left: str
    opened: Bar
    closed: Bar


class Chart(NamedTuple):
    weeks: list[Week]
    opened: int
    closed: int
    baseline: int = BASELINE
    week_width: str = f"{100 / WEEKS:.2f}%"


def weekly_chart(cases: QuerySet[Case]) -> Chart:
    """Weeks begin on Monday, in UTC. The last is the present one."""
    today = timezone.now().astimezone(UTC).date()
    monday = datetime.combine(today - timedelta(days=today.weekday()), time(), UTC)
    starts = [monday - back * WEEK for back in reversed(range(WEEKS))]

    def in_week(column: str, start: datetime) -> Count:
        return Count("pk", filter=Q(**{f"{column}__gte": start, f"{column}__lt": start + WEEK}))

    counts = cases.aggregate(
        **{
            f"{event}_{n}": in_week(f"{event}_at", start)
            for event in ("opened", "closed")
            for n, start in enumerate(starts)
        }
    )
    most = max(counts.values())

    def bar(count: int) -> Bar:
        # One case stays visible beside a thousand.
        return Bar(count, count and max(2, round(TALLEST * count / most)))

    weeks = [
        Week(
            start, f"{100 * n / WEEKS:.2f}%", bar(counts[f"opened_{n}"]), bar(counts[f"closed_{n}"])
        )
        for n, start in enumerate(starts)
    ]
    return Chart(weeks, sum(w.opened.cases for w in weeks), sum(w.closed.cases for w in weeks))

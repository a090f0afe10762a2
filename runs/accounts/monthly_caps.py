"""The site's and each source's cap on a month's spend, and how much of them is used."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

from django.db.models import QuerySet, Sum
from django.utils import timezone

from runs.models import MonthlySpend, Run, SiteSettings, Source, User

# How the reason of a run that one of these paused begins.
STOPPED = "The monthly cap"


@dataclass(frozen=True)
class MonthlyCap:
    # None for the site's.
    source: Source | None
    limit: Decimal
    spent: Decimal

    def __str__(self) -> str:
        whose = "this source" if self.source else "the site"
        return f"{STOPPED} of ${self.limit.normalize():,f} for {whose}"

    @property
    def left(self) -> Decimal:
        return max(self.limit - self.spent, Decimal(0))


def month_of(moment: datetime | None = None) -> date:
    return (moment or timezone.now()).astimezone(UTC).date().replace(day=1)


def total(rows: QuerySet[MonthlySpend]) -> Decimal:
    # SQLite adds decimals as floats.
    return round(Decimal(rows.aggregate(total=Sum("dollars", default=0))["total"]), 10)


def spending_seen_by(user: User) -> QuerySet[MonthlySpend]:
    """An admin also sees what sources spent that are gone."""
    return MonthlySpend.objects.all() if user.is_admin else MonthlySpend.objects.visible_to(user)


def spent_by_source(rows: QuerySet[MonthlySpend]) -> dict[int | None, Decimal]:
    sums = rows.order_by().values_list("source").annotate(total=Sum("dollars"))
    return {source: round(spent, 10) for source, spent in sums}


def caps_on(source: Source | None, month: date | None = None) -> list[MonthlyCap]:
    """Those that hold for a run of this source, this month unless another is named."""
    rows, caps = MonthlySpend.objects.filter(month=month or month_of()), []
    if (limit := SiteSettings.load().monthly_budget) is not None:
        caps.append(MonthlyCap(None, limit, total(rows)))
    if source and source.monthly_budget is not None:
        caps.append(MonthlyCap(source, source.monthly_budget, total(rows.filter(source=source))))
    return caps


def set_site_cap(dollars: Decimal | None) -> None:
    SiteSettings.objects.update_or_create(pk=1, defaults={"monthly_budget": dollars})


def is_held_by_cap(run: Run) -> bool:
    return run.status == Run.Status.PAUSED and run.reason.startswith(STOPPED)


def needs_a_price(cap: MonthlyCap, model: str) -> str:
    return f"{cap} cannot hold {model}, which has no known price. Set one on its provider's page."

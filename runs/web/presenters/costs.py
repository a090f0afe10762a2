"""Spend added up by any property of its calls."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from runs.models import Call


@dataclass(frozen=True)
class Tally:
    name: Any
    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    priced_cost: Decimal
    unpriced_calls: int

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost(self) -> Decimal | None:
        return None if self.unpriced_calls else self.priced_cost


def tally_by(calls: QuerySet[Call], column: str) -> list[Tally]:
    used_something = Q(input_tokens__gt=0) | Q(reserved_tokens__gt=0, state="answered")
    rows = (
        calls.order_by(column)
        .values_list(column)
        .annotate(
            Count("id"),
            sent=Sum("input_tokens"),
            cached=Sum("cached_tokens"),
            written=Sum("output_tokens"),
            dollars=Sum("cost", default=0),
            unpriced=Count("id", filter=Q(cost=None) & used_something),
        )
    )
    return [Tally(*row) for row in rows]


def table(title: str, calls: QuerySet[Call], column: str) -> dict[str, Any]:
    tallies = tally_by(calls, column)
    return {"title": title, "tallies": tallies, "most": max((t.tokens for t in tallies), default=0)}

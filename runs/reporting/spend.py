"""The one sum of money. Headers, lists, tabs, outputs and the API all show this."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from decimal import Decimal
from operator import attrgetter
from typing import Any, Self

from django.db.models import Count, Q, QuerySet, Sum

from runs.engine.agent.budget import Amount
from runs.engine.agent.records import CallState
from runs.models import Call
from runs.reporting.amounts import money


@dataclass(frozen=True)
class Spend:
    # As the provider reported them. Cached is part of input, and reasoning part of output.
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    # Of the calls whose usage and price are both known, and how many calls lack either.
    known_cost: Decimal = Decimal(0)
    unpriced: int = 0
    # Reserved by calls that ended with no word of their usage, and by those still in flight.
    unconfirmed_tokens: int = 0
    unconfirmed_cost: Decimal = Decimal(0)
    in_flight_tokens: int = 0
    in_flight_cost: Decimal = Decimal(0)
    attempts: int = 0
    answered: int = 0
    in_flight: int = 0

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        rows = map(attrgetter(*(field.name for field in fields(cls))), parts)
        sums: list[Any] = [sum(column) for column in zip(*rows, strict=True)]
        return cls(*sums)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost(self) -> Decimal | None:
        """None unless all of it is known. A server that reports no usage has not been free."""
        never_metered = self.unconfirmed_tokens and not self.tokens
        return None if self.unpriced or never_metered else self.known_cost

    @property
    def committed(self) -> Amount:
        """What counts against a cap."""
        return Amount(
            self.tokens + self.unconfirmed_tokens + self.in_flight_tokens,
            self.known_cost + self.unconfirmed_cost + self.in_flight_cost,
        )

    def __str__(self) -> str:
        """What is unknown never hides what is known."""
        if self.cost is None and self.known_cost:
            return f"{money(self.known_cost)} + unknown"
        return money(self.cost)


SENT, ANSWERED = Q(state=CallState.SENT), Q(state=CallState.ANSWERED)
# In the order of Spend's fields.
SUMS = {
    "sum_input": Sum("input_tokens", default=0),
    "sum_output": Sum("output_tokens", default=0),
    "sum_cached": Sum("cached_tokens", default=0),
    "sum_reasoning": Sum("reasoning_tokens", default=0),
    "known_cost": Sum("cost", default=0),
    "unpriced": Count("id", filter=Q(cost=None) & (ANSWERED | Q(input_tokens__gt=0))),
    "unconfirmed_tokens": Sum("reserved_tokens", filter=~SENT, default=0),
    "unconfirmed_cost": Sum("reserved_cost", filter=~SENT, default=0),
    "in_flight_tokens": Sum("reserved_tokens", filter=SENT, default=0),
    "in_flight_cost": Sum("reserved_cost", filter=SENT, default=0),
    "attempts": Count("id"),
    "answered": Count("id", filter=ANSWERED),
    "in_flight": Count("id", filter=SENT),
}


def spend(calls: QuerySet[Call]) -> Spend:
    sums = calls.aggregate(**SUMS)
    return _from_sums([sums[name] for name in SUMS])


def spend_by(calls: QuerySet[Call], column: str) -> dict[Any, Spend]:
    """Added up for each value of any property of the calls."""
    rows = calls.order_by(column).values_list(column).annotate(**SUMS)
    return {value: _from_sums(sums) for value, *sums in rows}


def _from_sums(sums: list[Any]) -> Spend:
    # SQLite adds decimals as floats.
    rounded: list[Any] = [round(total, 10) for total in sums]
    return Spend(*rounded)

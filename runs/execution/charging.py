"""Charges a run's calls to their month, in the transaction that stores them.

A new call whose reservation would pass a monthly cap is not stored, and so is not sent.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from uuid import UUID

from django.db.models import Sum
from django.db.models.functions import Now

from runs.accounts.monthly_caps import MonthlyCap, caps_on, month_of, needs_a_price
from runs.engine.agent.budget import Shortage
from runs.engine.agent.records import CallState
from runs.execution.tables import Row
from runs.models import Call, MonthlySpend, Run, SiteSettings, Source

NOTHING = Decimal(0)


class Charger:
    def __init__(self, run_id: int) -> None:
        self.run_id = run_id
        # The calls that were turned away when they last asked.
        self.shortages: dict[UUID, Shortage] = {}

    def charge(self, calls: list[Row]) -> list[Row]:
        """The calls that are to be stored."""
        source = Source.objects.only("monthly_budget").get(runs=self.run_id)
        stored = Call.objects.filter(pk__in=[call["id"] for call in calls]).order_by()
        amounts = stored.values_list("id", "cost", "reserved_cost")
        before = {pk: (cost or 0) + reserved for pk, cost, reserved in amounts}
        asking, kept = [], []
        for call in calls:
            if call["id"] not in before and call["state"] == CallState.SENT:
                asking.append(call)
            # One that was written off while it waited was never sent, and costs nothing.
            elif not (call["id"] in self.shortages and call["state"] == CallState.LOST):
                kept.append(call)
        # First, so that what these calls give back is there for the new ones.
        self._add(source, kept, before)
        admitted = self._admit(source, asking, settling=[call["id"] for call in kept])
        self._add(source, admitted, before)
        return kept + admitted

    def _add(self, source: Source, calls: list[Row], before: dict[UUID, Decimal]) -> None:
        changes: dict[date, Decimal] = defaultdict(Decimal)
        for call in calls:
            changes[month_of(call["started_at"])] += _dollars(call) - before.get(call["id"], 0)
        for month, change in changes.items():
            if change:
                # Only the run's owner writes this row.
                row, _ = MonthlySpend.objects.get_or_create(
                    run_id=self.run_id, month=month, defaults={"source": source}
                )
                row.dollars += change
                row.save(update_fields=["dollars"])

    def _admit(self, source: Source, asking: list[Row], settling: list[UUID]) -> list[Row]:
        for call in asking:
            self.shortages.pop(call["id"], None)
        if not (asking and caps_on(source)):
            return asking
        SiteSettings.lock()
        configs = Run.objects.only("frozen_cards").get(pk=self.run_id).model_configs.values()
        unpriced = {config.model for config in configs if config.price is None}
        # Read before the spend, so that a call which ends between the two causes no pause.
        in_flight = _in_flight(settling)
        admitted = []
        for month in {month_of(call["started_at"]) for call in asking}:
            rooms = [
                Room(cap, in_flight[source.pk] if cap.source else sum(in_flight.values(), NOTHING))
                for cap in caps_on(source, month)
            ]
            for call in (call for call in asking if month_of(call["started_at"]) == month):
                if shortage := _shortage(call, rooms, unpriced):
                    self.shortages[call["id"]] = shortage
                    continue
                admitted.append(call)
                for room in rooms:
                    room.taken += call["reserved_cost"]
        return admitted


@dataclass
class Room:
    """What one cap has left, while a batch of calls is let in."""

    cap: MonthlyCap
    in_flight: Decimal
    taken: Decimal = NOTHING


def _in_flight(settling: list[UUID]) -> defaultdict[int, Decimal]:
    """By source, what is reserved by calls that will end soon, and may give most of it back."""
    calls = Call.objects.filter(state=CallState.SENT, run__lease_expires__gt=Now())
    by_source = calls.exclude(pk__in=settling).order_by().values_list("run__source")
    return defaultdict(Decimal, by_source.annotate(total=Sum("reserved_cost")))


def _shortage(call: Row, rooms: list[Room], unpriced: set[str]) -> Shortage | None:
    if rooms and call["model"] in unpriced:
        return Shortage(f"{needs_a_price(rooms[0].cap, call['model'])} Then resume.")
    needed = call["reserved_cost"]
    short = [room for room in rooms if needed > room.cap.left - room.taken]
    for room in short:
        if needed > room.cap.limit - room.cap.spent + room.in_flight:
            return Shortage(
                f"{room.cap} has too little left for the next call, which would reserve "
                f"${needed:.4f}. Resume next month, or when an admin has raised the cap."
            )
    return Shortage("", may_pass=True) if short else None


def _dollars(call: Row) -> Decimal:
    """As its columns will hold it."""
    return round(Decimal(call["cost"] or 0), 10) + round(Decimal(call["reserved_cost"]), 10)

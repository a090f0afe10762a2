"""Which due runs go first, when a monthly cap may not cover them all.

It works from estimates, and only sets the order. The cap itself is enforced at each call.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from runs.accounts.monthly_caps import MonthlyCap, caps_on
from runs.models import Run, Schedule
from runs.watching.survey import Survey


class DueRun(NamedTuple):
    schedule: Schedule
    survey: Survey


def prioritize(due_runs: Iterable[DueRun]) -> Iterator[tuple[DueRun, str]]:
    """Each due run in order, with the reason why it must wait, or "" if it may start."""
    running = Schedule.objects.filter(run__status__in=Run.ACTIVE).values_list("survey", flat=True)
    # Only the site's cap is shared: a source has one scheduled run at a time.
    promised = sum((Survey.model_validate(survey).most for survey in running), Decimal(0))
    for due in sorted(due_runs, key=_sort_key):
        caps, most = caps_on(due.schedule.source), due.survey.most
        if short := [cap for cap in caps if cap.left < _enough_to_begin(due.survey, cap)]:
            yield due, f"{short[0]} has too little left. It waits for next month, or a higher cap."
            continue
        site = next((cap for cap in caps if not cap.source), None)
        if site and promised and most and promised + most > site.left:
            yield due, f"{site} may not cover all that is due. It waits for the runs ahead of it."
        else:
            yield due, ""
        promised += most


def _sort_key(due: DueRun) -> tuple[float, datetime, int]:
    return -due.survey.new_share, due.schedule.next_at, due.schedule.pk


def _enough_to_begin(survey: Survey, cap: MonthlyCap) -> Decimal:
    """A source that costs more than a whole month's cap is still read, in parts."""
    return min(survey.least, cap.limit / 2) if cap.limit else survey.least

"""When live cases are due."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import F
from django.utils import timezone

from runs.models.cases import CaseQuerySet


class Due(NamedTuple):
    at: datetime
    is_past: bool


def due_dates(cases: CaseQuerySet) -> dict[int, Due]:
    """By case, for those that have one."""
    now, dates = timezone.now(), cases.live().with_due_date().values_list("pk", F("due_at"))
    return {pk: Due(at, at < now) for pk, at in dates if at}

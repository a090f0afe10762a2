"""Which runs are old enough to prune, and which of those must stay whole all the same."""

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import QuerySet

from runs.execution.lease import unowned
from runs.models import Review, Run, Source
from runs.models.runs import RunQuerySet
from runs.options import OFFLINE
from runs.planning.incremental import SCOPE_OPTIONS, previous_run
from runs.watching.read_shares import newest_run

UNFINISHED = "unfinished"
LAST = "the last of its source"
CARRIED_FROM = "the last of its brief and scope"
UNDER_REVIEW = "the review of an open pull request"


@dataclass
class Choice:
    # Oldest first.
    going: list[int] = field(default_factory=list)
    # How many old runs stay, for each reason.
    staying: Counter[str] = field(default_factory=Counter)


def finished() -> QuerySet[Run]:
    return unowned().exclude(status__in=Run.UNFINISHED)


def choose(source: Source, before: datetime) -> Choice:
    # One that was never prepared has neither a snapshot nor a transcript.
    old = source.runs.prepared().filter(pruned_at=None, status_since__lt=before)
    choice = Choice()
    if not (numbers := list(old.order_by("pk").values_list("pk", flat=True))):
        return choice
    reviews = Review.objects.current().filter(run__in=old).values_list("run", flat=True)
    last = (source.runs.prepared().first(), newest_run(source))
    reasons = {
        **dict.fromkeys(reviews, UNDER_REVIEW),
        **dict.fromkeys(_carried_from(source, old), CARRIED_FROM),
        **dict.fromkeys((run.pk for run in last if run), LAST),
        **dict.fromkeys(old.exclude(pk__in=finished()).values_list("pk", flat=True), UNFINISHED),
    }
    choice.going = [pk for pk in numbers if pk not in reasons]
    choice.staying.update(reasons[pk] for pk in numbers if pk in reasons)
    return choice


def _carried_from(source: Source, runs: RunQuerySet) -> set[int]:
    """What the next incremental run of each of their briefs and scopes would compare with."""
    kinds = {}
    for run in runs.swarms().mainline().only("name", "frozen_options", "source"):
        options = run.options
        scope = json.dumps([getattr(options, name) for name in SCOPE_OPTIONS])
        kinds[run.name, options.provider == OFFLINE, scope] = options
    found = (previous_run(source.identity, name, options) for (name, *_), options in kinds.items())
    return {run.pk for run in found if run}

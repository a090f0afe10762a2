"""The one count of findings, by the word that each is shown under."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime

from django.db import models
from django.db.models import Count, Exists, F, OuterRef, Q, Value, When

from runs.engine.swarm.records import Verification
from runs.models import Case, Run, Sighting
from runs.models.findings import is_refuted, outcome

Counts = dict[str, int]
DISMISSED, FIXED = CLOSED = ("dismissed", "fixed")


def counts_by_run(runs: Iterable[Run]) -> dict[int, Counts]:
    """As the JSON outputs give them: by verification, whatever became of the cases."""
    return _count(runs, outcome("finding__"), str)


def shown_counts_by_run(runs: Iterable[Run]) -> dict[int, Counts]:
    """As people read them: the dismissed and the fixed are counted apart from the open."""
    word = _unless_closed(outcome("finding__"), "finding__", OuterRef("run"), F("run__created_at"))
    return _count(runs, word, verdict_word)


def verdict_word(verification: str) -> str:
    """What is stored as "confirmed" reads "verified", since only a person confirms."""
    return "verified" if verification == Verification.CONFIRMED else verification


def unless_closed(word: models.Case, run: Run) -> models.Case:
    """The `word` of one of a run's findings, or "dismissed" or "fixed" if its case is now that."""
    return _unless_closed(word, "", run.pk, run.created_at)


def _unless_closed(
    word: models.Case, finding: str, run_id: int | OuterRef, started: datetime | F
) -> models.Case:
    """A run that sees a flaw outweighs a fix from before it."""
    fixed_later = Sighting.objects.filter(
        case=OuterRef("case"), run__gt=run_id, change=Sighting.Change.FIXED
    )
    is_fixed = Q(case__marked_fixed_at__gt=started) | Q(
        Exists(fixed_later), case__state=Case.State.FIXED
    )
    return models.Case(
        When(is_refuted(finding) | ~Q(**{f"{finding}resolution": ""}), then=word),
        When(case__state__in=Case.DISMISSED, then=Value(DISMISSED)),
        When(is_fixed, then=Value(FIXED)),
        default=word,
        output_field=models.TextField(),
    )


def _count(
    runs: Iterable[Run], column: models.Case, name: Callable[[str], str]
) -> dict[int, Counts]:
    """Every verification is there, and any other word where it has findings."""
    counts: dict[int, Counts] = defaultdict(lambda: {name(word.value): 0 for word in Verification})
    claims = Sighting.objects.reported().filter(run__in=runs, finding__resolution="")
    for run_id, word, count in claims.values_list("run_id", column).annotate(Count("id")):
        counts[run_id][name(word)] = count
    return counts

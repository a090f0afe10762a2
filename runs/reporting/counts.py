"""The one count of findings, by the word that each is shown under."""

from collections import defaultdict
from collections.abc import Callable

from django.db import models
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Value, When

from runs.engine.swarm.records import Verification
from runs.models import Case, Finding, Sighting
from runs.models.findings import is_refuted, outcome

Counts = dict[str, int]
DISMISSED, FIXED = CLOSED = ("dismissed", "fixed")


def counts_by_run(findings: QuerySet[Finding]) -> dict[int, Counts]:
    """As the JSON outputs give them: by verification, whatever became of the cases."""
    return _count(findings, outcome(), str)


def shown_counts_by_run(findings: QuerySet[Finding]) -> dict[int, Counts]:
    """As people read them: the dismissed and the fixed are counted apart from the open."""
    return _count(findings, unless_closed(outcome()), verdict_word)


def verdict_word(verification: str) -> str:
    """What is stored as "confirmed" reads "verified", since only a person confirms."""
    return "verified" if verification == Verification.CONFIRMED else verification


def unless_closed(word: models.Case) -> models.Case:
    """A finding's `word`, or "dismissed" or "fixed" if it stood and its case is now that.

    A run that sees a flaw outweighs a fix from before it.
    """
    fixed_later = Sighting.objects.filter(
        case=OuterRef("case"), run__gt=OuterRef("run"), change=Sighting.Change.FIXED
    )
    is_fixed = Q(case__marked_fixed_at__gt=F("run__created_at")) | Q(
        Exists(fixed_later), case__state=Case.State.FIXED
    )
    return models.Case(
        When(is_refuted() | ~Q(resolution=""), then=word),
        When(case__state__in=Case.DISMISSED, then=Value(DISMISSED)),
        When(is_fixed, then=Value(FIXED)),
        default=word,
        output_field=models.TextField(),
    )


def _count(
    findings: QuerySet[Finding], column: models.Case, name: Callable[[str], str]
) -> dict[int, Counts]:
    """Every verification is there, and any other word where it has findings."""
    counts: dict[int, Counts] = defaultdict(lambda: {name(word.value): 0 for word in Verification})
    rows = (
        findings.filter(resolution="")
        .order_by()
        .values_list("run_id", column)
        .annotate(Count("id"))
    )
    for run_id, word, count in rows:
        counts[run_id][name(word)] = count
    return counts

"""The one count of findings, by the word that each is shown under."""

from collections import defaultdict

from django.db.models import Count, QuerySet

from runs.engine.swarm.records import Verification
from runs.models import Finding
from runs.models.findings import outcome

Counts = dict[str, int]


def counts_by_run(findings: QuerySet[Finding]) -> dict[int, Counts]:
    """Every verification is there, and the overruled where there are any."""
    counts: dict[int, Counts] = defaultdict(lambda: {word.value: 0 for word in Verification})
    rows = (
        findings.filter(resolution="")
        .order_by()
        .values_list("run_id", outcome())
        .annotate(Count("id"))
    )
    for run_id, word, count in rows:
        counts[run_id][word] = count
    return counts

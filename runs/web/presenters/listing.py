"""What the run list says of each run, in a fixed number of queries."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count

from runs.models import Call, Finding, Run
from runs.web.presenters.costs import Tally, tally_by


@dataclass(frozen=True)
class Summary:
    run: Run
    verifications: dict[str, int]
    spend: Tally | None


def summarise(runs: list[Run]) -> list[Summary]:
    spent = {tally.name: tally for tally in tally_by(Call.objects.filter(run__in=runs), "run_id")}
    verifications: dict[int, dict[str, int]] = defaultdict(dict)
    findings = Finding.objects.filter(run__in=runs).order_by("verification")
    for run_id, word, count in findings.values_list("run_id", "verification").annotate(Count("id")):
        verifications[run_id][word] = count
    return [Summary(run, verifications[run.pk], spent.get(run.pk)) for run in runs]

"""The run list's rows and the tables of costs, each in a fixed number of queries."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from runs.execution.obstacles import why_stuck
from runs.models import Call, Run, User
from runs.models.sources import label_sources
from runs.reporting.counts import Counts, shown_counts_by_run
from runs.reporting.spend import Spend, spend_by
from runs.reporting.wording import amount_left_out


@dataclass(frozen=True)
class Summary:
    run: Run
    counts: Counts
    spend: Spend | None

    @property
    def left_out(self) -> str:
        return amount_left_out(self.run.left_out)

    @cached_property
    def stuck(self) -> str:
        return why_stuck(self.run)


def summarise(runs: list[Run], user: User | None = None) -> list[Summary]:
    spent = spend_by(Call.objects.filter(run__in=runs), "run_id")
    counts = shown_counts_by_run(runs)
    label_sources((run.source for run in runs), user)
    return [Summary(run, counts[run.pk], spent.get(run.pk)) for run in runs]


def cost_table(title: str, calls: QuerySet[Call], column: str) -> dict[str, Any]:
    rows = spend_by(calls, column)
    most = max((spent.tokens for spent in rows.values()), default=0)
    return {"title": title, "rows": list(rows.items()), "most": most}

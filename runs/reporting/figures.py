"""A run's counts and costs, from its rows. Pages, the terminal and the outputs all show these."""

from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from runs.engine.agent.probe import PROBE
from runs.engine.agent.records import CallState
from runs.engine.swarm.coverage import WORKER
from runs.engine.swarm.verify import VERIFIER
from runs.models import Call, Run
from runs.reporting.columns import as_text
from runs.reporting.counts import shown_counts_by_run
from runs.reporting.spend import Spend, spend


@dataclass(frozen=True)
class Steps:
    """A step is one reply. Of agents that work side by side, only the slowest is critical."""

    critical: int
    total: int

    @property
    def speedup(self) -> float | None:
        return round(self.total / self.critical, 2) if self.critical else None


@dataclass(frozen=True)
class Figures:
    lines_read: int
    lines_total: int
    left_out: dict[str, dict[str, int]]
    shown_findings: dict[str, int]
    # Results that stayed invalid, and so are in no finding.
    invalid: int
    spend: Spend
    cost_is_upper_bound: bool
    # Tokens used, over what reading the scope once would take.
    tokens_over_one_reading: float | None


def figures(run: Run) -> Figures:
    spent = spend(run.calls.all())
    return Figures(
        lines_read=run.lines_read,
        lines_total=run.lines_total,
        left_out=run.left_out,
        shown_findings=shown_counts_by_run([run])[run.pk],
        invalid=run.results.exclude(rejection="").count(),
        spend=spent,
        cost_is_upper_bound=any(
            c.price and c.price.upper_bound for c in run.model_configs.values()
        ),
        tokens_over_one_reading=(
            round(spent.tokens / run.source_tokens, 2) if run.source_tokens else None
        ),
    )


def steps(run: Run) -> Steps:
    return Steps(critical=sum(critical_agents(run).values()), total=_replies(run).count())


def critical_agents(run: Run) -> dict[UUID, int]:
    """The agent with the most steps in each stage, and its steps, as Kimi K2.5's report has it.

    Each wave is a stage, as is verifying.
    """
    agents = _replies(run).values_list(as_text("agent"), "agent__role", "agent__wave")
    counts = Counter(agents)
    slowest: dict[object, tuple[str, int]] = {}
    for (agent, role, wave), count in counts.most_common():
        slowest.setdefault((role, wave) if role in (WORKER, VERIFIER) else agent, (agent, count))
    return {UUID(agent): count for agent, count in slowest.values()}


def _replies(run: Run) -> QuerySet[Call]:
    return run.calls.filter(state=CallState.ANSWERED).exclude(agent__role=PROBE)

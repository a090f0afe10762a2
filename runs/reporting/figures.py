"""A run's counts and costs, from its rows. Pages, the terminal and the outputs all show these."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from django.db.models import Count, Q, QuerySet, Sum

from runs.engine.agent.probe import PROBE
from runs.engine.agent.records import CallState
from runs.engine.swarm.coverage import WORKER
from runs.engine.swarm.records import Verification
from runs.engine.swarm.verify import VERIFIER
from runs.models import Call, Run


@dataclass(frozen=True)
class Spend:
    # As the provider reported them. Cached is part of input, and reasoning part of output.
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    reasoning_tokens: int
    # None when a model that was used has no known price.
    cost: Decimal | None
    # Reserved by calls that ended with no word of their usage. It counts against the caps.
    unconfirmed_tokens: int
    unconfirmed_cost: Decimal
    attempts: int
    answered: int
    in_flight: int

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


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
    findings: dict[str, int]
    spend: Spend
    cost_is_upper_bound: bool
    # Tokens used, over what reading the scope once would take.
    tokens_over_one_reading: float | None


def figures(run: Run) -> Figures:
    spent = spend(run.calls.all())
    counted = dict(run.findings.order_by().values_list("verification").annotate(Count("id")))
    return Figures(
        lines_read=run.lines_read,
        lines_total=run.lines_total,
        findings={kind.value: counted.get(kind, 0) for kind in Verification},
        spend=spent,
        cost_is_upper_bound=any(
            c.price and c.price.upper_bound for c in run.model_configs.values()
        ),
        tokens_over_one_reading=(
            round(spent.tokens / run.source_tokens, 2) if run.source_tokens else None
        ),
    )


def spend(calls: QuerySet[Call]) -> Spend:
    ended = ~Q(state=CallState.SENT)
    sums = calls.aggregate(
        sent=Sum("input_tokens", default=0),
        written=Sum("output_tokens", default=0),
        cached=Sum("cached_tokens", default=0),
        reasoning=Sum("reasoning_tokens", default=0),
        dollars=Sum("cost", default=0),
        unpriced=Count("id", filter=Q(cost=None) & Q(input_tokens__gt=0)),
        unconfirmed_tokens=Sum("reserved_tokens", filter=ended, default=0),
        unconfirmed_cost=Sum("reserved_cost", filter=ended, default=0),
        attempts=Count("id"),
        answered=Count("id", filter=Q(state=CallState.ANSWERED)),
        in_flight=Count("id", filter=~ended),
    )
    # A server that never reports usage has not thereby been free.
    never_metered = sums["unconfirmed_tokens"] and not sums["sent"]
    return Spend(
        input_tokens=sums["sent"],
        output_tokens=sums["written"],
        cached_tokens=sums["cached"],
        reasoning_tokens=sums["reasoning"],
        cost=None if sums["unpriced"] or never_metered else round(sums["dollars"], 10),
        unconfirmed_tokens=sums["unconfirmed_tokens"],
        unconfirmed_cost=round(sums["unconfirmed_cost"], 10),
        attempts=sums["attempts"],
        answered=sums["answered"],
        in_flight=sums["in_flight"],
    )


def steps(run: Run) -> Steps:
    return Steps(critical=sum(critical_agents(run).values()), total=_replies(run).count())


def critical_agents(run: Run) -> dict[UUID, int]:
    """The agent with the most steps in each stage, and its steps, as Kimi K2.5's report has it.

    Each wave is a stage, as is verifying.
    """
    counts = Counter(_replies(run).values_list("agent", "agent__role", "agent__wave"))
    slowest: dict[object, tuple[UUID, int]] = {}
    for (agent, role, wave), count in counts.most_common():
        slowest.setdefault((role, wave) if role in (WORKER, VERIFIER) else agent, (agent, count))
    return dict(slowest.values())


def _replies(run: Run) -> QuerySet[Call]:
    return run.calls.filter(state=CallState.ANSWERED).exclude(agent__role=PROBE)

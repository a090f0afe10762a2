"""A bar for each agent, from its first call to its last."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Max, Min, Q
from django.utils import timezone

from runs.engine.agent.probe import PROBE
from runs.engine.agent.records import CallState
from runs.models import Run
from runs.reporting.figures import critical_agents


@dataclass(frozen=True)
class Bar:
    agent_id: UUID
    name: str
    role: str
    steps: int
    seconds: float
    # In hundredths of the run's length.
    left: float
    width: float
    is_critical: bool


def timeline(run: Run) -> tuple[list[Bar], float]:
    """The bars, earliest first, and the seconds that they span."""
    now = timezone.now()
    rows = [
        (id, name, role, steps, start, now if in_flight and run.is_owned else end or start)
        for id, name, role, steps, in_flight, start, end in run.calls.exclude(agent__role=PROBE)
        .values_list("agent_id", "agent__name", "agent__role")
        .annotate(
            steps=Count("id", filter=Q(state=CallState.ANSWERED)),
            in_flight=Count("id", filter=Q(state=CallState.SENT)),
            start=Min("started_at"),
            end=Max("finished_at"),
        )
        .order_by("start", "agent_id")
    ]
    if not rows:
        return [], 0
    origin, critical = rows[0][4], critical_agents(run)
    length = max((end - origin).total_seconds() for *_, end in rows) or 1
    bars = []
    for id, name, role, steps, start, end in rows:
        seconds, left = (end - start).total_seconds(), (start - origin).total_seconds()
        width = max(100 * seconds / length, 0.2)
        bars.append(Bar(id, name, role, steps, seconds, 100 * left / length, width, id in critical))
    return bars, length

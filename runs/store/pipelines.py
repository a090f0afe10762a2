"""Hands the engine what it needs from the database for each kind of run."""

from collections.abc import Awaitable, Callable

from runs.agent.session import Session
from runs.models import Run
from runs.source.changes import MADE_UNREADABLE
from runs.source.spans import Span
from runs.swarm.context import Mission
from runs.swarm.pipeline import run_swarm

# Plays a run to its end, and returns how it fell short.
Pipeline = Callable[[Session], Awaitable[list[str]]]


def pipeline_for(run: Run) -> Pipeline:
    mission = Mission(
        brief=run.brief,
        scope=run.scope.spans,
        notes=run.notes,
        dismissals=run.dismissals,
        changed=[Span(*span) for span in run.scope.changed],
    )
    hidden = [
        f"The change made {path} unreadable."
        for path, reason in run.scope.left_out.items()
        if reason == MADE_UNREADABLE
    ]

    async def swarm(session: Session) -> list[str]:
        return await run_swarm(session, mission) + hidden

    return swarm

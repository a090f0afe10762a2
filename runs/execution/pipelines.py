"""Hands the engine what it needs from the database for each kind of run."""

from collections.abc import Awaitable, Callable

from runs.engine.agent.session import Session
from runs.engine.code.changes import MADE_UNREADABLE
from runs.engine.code.spans import Span
from runs.engine.swarm.context import SwarmInputs
from runs.engine.swarm.pipeline import run_swarm
from runs.engine.teams.context import TeamRun
from runs.engine.teams.pipeline import run_team
from runs.library.catalog import token_for
from runs.models import Run

# Plays a run to its end, and returns how it fell short.
Pipeline = Callable[[Session], Awaitable[list[str]]]


def pipeline_for(run: Run) -> Pipeline:
    return _swarm(run) if run.is_swarm else _team(run)


def _team(run: Run) -> Pipeline:
    remotes = [
        agent_type for agent_type in run.team_inputs.catalog.types.values() if agent_type.url
    ]
    tokens = {agent_type.name: token_for(agent_type, run.source) for agent_type in remotes}
    return lambda session: run_team(TeamRun(session, run.team_inputs, run.notes, tokens))


def _swarm(run: Run) -> Pipeline:
    inputs = SwarmInputs(
        personas={t.name: t.system_prompt for t in run.team_inputs.catalog.types.values()},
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
        return await run_swarm(session, inputs) + hidden

    return swarm

"""A team's run, or one agent's, from start to end."""

from runs.engine.agent.model_config import MAIN
from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Spec
from runs.engine.catalog.permissions import Authority
from runs.engine.teams import prompts
from runs.engine.teams.context import Position, TeamRun
from runs.engine.teams.helper_calls import call_helper
from runs.engine.teams.members import employ
from runs.engine.teams.stages import TeamStages
from runs.engine.tools.base import clip

MEMORY = "memory"


async def run_team(team_run: TeamRun) -> list[str]:
    """Returns how the run fell short: nothing, if it is complete."""
    options, authority = team_run.options, Authority.of_run(team_run.options.allow)
    if options.agent:
        position = Position("agent", authority, history=team_run.inputs.history)
        agent = await employ(
            team_run, position, team_run.catalog.types[options.agent], options.task
        )
        return [] if agent.is_done else [f"{agent.name} failed. {agent.note}"]

    position = Position("team", authority)
    team, extra_rounds = team_run.catalog.teams[options.team], team_run.inputs.extra_rounds
    work = TeamStages(team_run, position, team, options.task, employ, extra_rounds)
    shortfall = await work.run()
    # A failed stage is yet to be resumed. Running out of rounds is an ending, and worth noting.
    if work.has_ended:
        team_run.ledger.enter_stage("remembering")
        notes = team_run.inputs.memories.get(options.team) or "None yet."
        account = paragraphs(f"The task:\n{options.task}", clip(work.results()), shortfall)
        spec = Spec(
            model=MAIN, instructions=prompts.MEMORY, task=f"The notes:\n{notes}\n\n{account}"
        )
        # More rounds lead to another ending, which gets notes of its own.
        ending = f"{MEMORY}+{extra_rounds}" if extra_rounds else MEMORY
        await call_helper(team_run, position.within(ending), MEMORY, spec)
    return [shortfall] if shortfall else []

"""A team's run, or one agent's, from start to end."""

from runs.engine.agent.model_config import MAIN
from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Spec
from runs.engine.catalog.permissions import Authority
from runs.engine.teams import prompts
from runs.engine.teams.context import Crew, Place
from runs.engine.teams.helper_calls import run_errand
from runs.engine.teams.members import employ
from runs.engine.teams.stages import Teamwork
from runs.engine.tools.base import clip

MEMORY = "memory"


async def run_crew(crew: Crew) -> list[str]:
    """Returns how the run fell short: nothing, if it is complete."""
    options, authority = crew.options, Authority.of_run(crew.options.allow)
    if options.agent:
        place = Place("agent", authority, history=crew.commission.history)
        agent = await employ(crew, place, crew.catalog.types[options.agent], options.task)
        return [] if agent.is_done else [f"{agent.name} failed. {agent.note}"]

    place = Place("team", authority)
    work = Teamwork(crew, place, crew.catalog.teams[options.team], options.task, employ)
    shortfall = await work.run()
    # A failed stage is yet to be resumed. Running out of rounds is an ending, and worth noting.
    if work.has_ended:
        crew.ledger.enter_stage("remembering")
        notes = crew.commission.memories.get(options.team) or "None yet."
        account = paragraphs(f"The task:\n{options.task}", clip(work.results()), shortfall)
        spec = Spec(
            model=MAIN, instructions=prompts.MEMORY, task=f"The notes:\n{notes}\n\n{account}"
        )
        await run_errand(crew, place.within(MEMORY), MEMORY, spec)
    return [shortfall] if shortfall else []

"""The orchestrator: it sees a map of the source, designs a team, and hands out the reading."""

import asyncio
from collections.abc import Sequence
from typing import Any

from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Agent, AgentState, Spec
from runs.engine.agent.role import NoAnswer
from runs.engine.code.map import render_map
from runs.engine.code.overview import folder_totals, what_imports_what, what_was_left_out
from runs.engine.code.spans import count_lines
from runs.engine.llm.errors import ModelError, Overflow
from runs.engine.swarm import prompts
from runs.engine.swarm.context import Swarm, SwarmRole
from runs.engine.swarm.dispatching import AssignTask, CreateSubagent, Dispatcher, DispatchWorkers
from runs.engine.swarm.notes import WriteNotes
from runs.engine.swarm.worker import slice_bytes
from runs.engine.tools.base import Tool
from runs.engine.tools.toolbox import granted

ORCHESTRATOR = "orchestrator"
MAX_MAP_BYTES = 48_000
UNREAD_MAP_BYTES = 3000
BYTES_PER_LINE = 50
# How often the map may shrink after an overflow.
MAX_SUCCESSORS = 3


class Orchestrator(SwarmRole):
    def __init__(self, agent: Agent, swarm: Swarm) -> None:
        super().__init__(agent, swarm)
        self.dispatcher = Dispatcher(swarm, agent)

    def tools(self) -> Sequence[Tool[Any]]:
        tools = [*self.granted_tools(), WriteNotes(self.swarm)]
        if self.swarm.options.interface == "structured":
            return [*tools, DispatchWorkers(self.dispatcher)]
        return [*tools, CreateSubagent(), AssignTask(self.dispatcher)]

    def remark(self, turn: int) -> str:
        if not (wave := self.dispatcher.waves().get(turn)):
            return ""
        over = f"Wave {wave} of {self.swarm.options.max_waves} is over."
        if not (unread := self.swarm.coverage.unread()):
            return f"{over} Every line has been read."
        # No hints: a remark has no spans, so the receipt could not name the lines they quote.
        listing = render_map(self.swarm.workspace, unread, UNREAD_MAP_BYTES, hints=False).text
        return f"{over} {count_lines(unread):,} lines are unread:\n{listing}"

    def is_done(self, turn: int) -> bool:
        # Its closing words would change nothing, so they are not bought.
        out_of_rounds = turn + 2 >= self.agent.spec.max_rounds
        return out_of_rounds or self.dispatcher.waves().get(turn) == self.swarm.options.max_waves

    def fail(self, error: ModelError | NoAnswer) -> None:
        super().fail(error)
        earlier = len(self.swarm.ledger.find(Agent, role=ORCHESTRATOR))
        if (
            isinstance(error, Overflow)
            and not self.dispatcher.waves()
            and earlier <= MAX_SUCCESSORS
        ):
            self.agent.state = AgentState.SUPERSEDED
        else:
            self.swarm.ledger.notice(f"The orchestrator stopped early. {error}")


async def orchestrate(swarm: Swarm) -> None:
    while swarm.coverage.wanted:
        earlier = swarm.ledger.find(Agent, role=ORCHESTRATOR)
        await swarm.session.wait_for(lambda: swarm.ledger.find(Agent, role=ORCHESTRATOR))
        if earlier and earlier[-1].state != AgentState.SUPERSEDED:
            return
        agent = Agent(
            key=f"{ORCHESTRATOR}/{len(earlier)}",
            role=ORCHESTRATOR,
            name=ORCHESTRATOR,
            supersedes_id=earlier[-1].id if earlier else None,
            spec=await asyncio.to_thread(_spec, swarm, shrink=2 ** len(earlier)),
        )
        swarm.session.start(Orchestrator(agent, swarm))


def _spec(swarm: Swarm, shrink: int) -> Spec:
    options, wanted = swarm.options, swarm.coverage.wanted
    room = min(MAX_MAP_BYTES, swarm.room(ORCHESTRATOR, 0.25)) // shrink
    by_folder = options.interface == "structured"
    # These take a third of the room at most, and the map has the rest.
    overview = paragraphs(
        folder_totals(wanted, room // 15),
        what_imports_what(wanted, swarm.index, room // 5),
        what_was_left_out(swarm.inputs.left_out, room // 15),
    )
    room -= len(overview.encode())
    listing, quoted = render_map(swarm.workspace, wanted, room, folders_only=by_folder)
    saved = "\n".join(f"- {name}: {text[:200]}" for name, text in swarm.inputs.personas.items())
    return Spec(
        model=swarm.model_for(ORCHESTRATOR),
        instructions=swarm.instructions(ORCHESTRATOR),
        task=paragraphs(
            f"There are {count_lines(wanted):,} lines to read. {prompts.MAP}\n{listing}",
            overview,
            saved and f"{prompts.SAVED}\n{saved}",
            prompts.WAVES.format(
                lines=max(10, round(slice_bytes(swarm) // BYTES_PER_LINE, -2)),
                waves=options.max_waves,
            ),
        ),
        quoted=quoted,
        tools=granted(swarm.brief.tools.orchestrator, options),
        max_rounds=swarm.rounds + 2 * options.max_waves,
    )

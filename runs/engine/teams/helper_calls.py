"""Single calls that the harness makes for a team: a verdict, a consultation, the memory."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from runs.engine.agent.records import Agent, Spec, ToolCall, ToolState
from runs.engine.agent.role import Role
from runs.engine.llm.messages import Reply
from runs.engine.teams.context import Crew, Place
from runs.engine.tools.base import Output, Tool

PASSED, NOT_PASSED = "Passed.", "Not passed."


class Judgement(BaseModel):
    passed: bool


class GiveVerdict(Tool[Judgement]):
    name = "give_verdict"
    description = "Say whether the work passes."
    arguments = Judgement

    async def run(self, arguments: Judgement, call_id: UUID) -> Output:
        return Output(PASSED if arguments.passed else NOT_PASSED)


class Errand(Role):
    def __init__(self, agent: Agent, crew: Crew) -> None:
        super().__init__(agent)
        self.crew = crew

    def tools(self) -> Sequence[Tool[Any]]:
        return [GiveVerdict()] if self.agent.spec.finisher else []

    def conclude(self, reply: Reply) -> None:
        super().conclude(reply)
        calls = self.crew.ledger.find(ToolCall, agent_id=self.agent.id)
        if verdicts := {call.result for call in calls if call.state == ToolState.DONE}:
            self.agent.answer = PASSED if verdicts == {PASSED} else NOT_PASSED


async def run_errand(crew: Crew, place: Place, role: str, spec: Spec) -> Agent:
    """It is never tried again: what followed from its outcome is already paid for."""
    [agent] = crew.ledger.find(Agent, key=place.key) or [
        Agent(
            key=place.key,
            role=role,
            name=role,
            spec=spec,
            parent_id=place.parent_id,
            tool_call_id=place.tool_call_id,
        )
    ]
    await crew.session.see_through(Errand(agent, crew))
    return agent

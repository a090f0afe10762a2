"""Single calls that the harness makes for a team: a verdict, a consultation, the memory."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from runs.engine.agent.records import Agent, AgentState, Spec, ToolCall, ToolState
from runs.engine.agent.role import AgentRole
from runs.engine.llm.messages import Reply
from runs.engine.teams.context import Position, TeamRun
from runs.engine.tools.base import Output, Tool

PASSED, NOT_PASSED = "Passed.", "Not passed."


class Review(BaseModel):
    passed: bool


class GiveVerdict(Tool[Review]):
    name = "give_verdict"
    description = "Say whether the work passes."
    arguments = Review

    async def run(self, arguments: Review, call_id: UUID) -> Output:
        return Output(PASSED if arguments.passed else NOT_PASSED)


class HelperCall(AgentRole):
    def __init__(self, agent: Agent, team_run: TeamRun) -> None:
        super().__init__(agent)
        self.team_run = team_run

    def tools(self) -> Sequence[Tool[Any]]:
        return [GiveVerdict()] if self.agent.spec.finisher else []

    def conclude(self, reply: Reply) -> None:
        super().conclude(reply)
        calls = self.team_run.ledger.find(ToolCall, agent_id=self.agent.id)
        if verdicts := {call.result for call in calls if call.state == ToolState.DONE}:
            self.agent.answer = PASSED if verdicts == {PASSED} else NOT_PASSED


async def call_helper(team_run: TeamRun, position: Position, role: str, spec: Spec) -> Agent:
    """It is never tried again: what followed from its outcome is already paid for."""
    [agent] = team_run.ledger.find(Agent, key=position.key) or [
        Agent(
            key=position.key,
            role=role,
            name=role,
            spec=spec,
            parent_id=position.parent_id,
            tool_call_id=position.tool_call_id,
            retry=team_run.session.retry,
        )
    ]
    await team_run.session.see_through(HelperCall(agent, team_run))
    return agent


async def call_until_done(
    team_run: TeamRun, position: Position, role: str, spec: Spec, may_retry: bool
) -> Agent:
    """As `call_helper`, but each resume gives one that failed another attempt."""
    while True:
        agent = await call_helper(team_run, position, role, spec)
        if agent.state != AgentState.SUPERSEDED:
            if agent.is_done or not may_retry or agent.retry == team_run.session.retry:
                return agent
            agent.state = AgentState.SUPERSEDED
            team_run.ledger.save(agent)
        position = position.within("again")

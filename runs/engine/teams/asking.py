"""Questions to a lead or a person, and tools that wait for a person's approval."""

from dataclasses import dataclass, replace
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from runs.engine.agent.limiter import AwaitingPerson
from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Agent, Spec
from runs.engine.llm.messages import ToolSpec
from runs.engine.teams import prompts
from runs.engine.teams.context import Position, TeamRun
from runs.engine.teams.helper_calls import call_helper
from runs.engine.teams.records import Question
from runs.engine.tools.base import Output, Tool, ToolError


def put_to_a_person(
    team_run: TeamRun, agent: Agent, call_id: UUID, text: str, tool: str = ""
) -> Question:
    """Returns once there is an answer. Until then the agent stops, to be resumed with the run."""
    if team_run.options.unattended:
        raise ToolError(prompts.NOBODY_TO_ASK)
    asked = [q for q in team_run.ledger.find(Question, tool_call_id=call_id) if q.tool == tool]
    if not asked:
        team_run.ledger.save(
            Question(agent_id=agent.id, tool_call_id=call_id, tool=tool, text=text)
        )
    elif asked[0].is_answered:
        return asked[0]
    raise AwaitingPerson


def require_approval(team_run: TeamRun, agent: Agent, call_id: UUID, tool: str, text: str) -> None:
    question = put_to_a_person(team_run, agent, call_id, text, tool)
    if not question.is_approved:
        raise ToolError(f"A person denied this. {question.answer}")


class Supervised(Tool[Any]):
    """A tool whose category is set to `ask`."""

    def __init__(self, tool: Tool[Any], team_run: TeamRun, agent: Agent) -> None:
        self.tool, self.team_run, self.agent, self.arguments = tool, team_run, agent, tool.arguments

    @property
    def spec(self) -> ToolSpec:
        return self.tool.spec

    def changes_files(self, text: str) -> bool:
        return self.tool.changes_files(text)

    async def run(self, arguments: Any, call_id: UUID) -> Output:
        preview = self.tool.preview(arguments)
        require_approval(self.team_run, self.agent, call_id, self.tool.name, preview)
        return await self.tool.run(arguments, call_id)


class Arguments(BaseModel):
    question: str = Field(min_length=1, max_length=8000)
    target: Literal["lead", "human"] = "human"


@dataclass
class Ask(Tool[Arguments]):
    name = "ask"
    description = "Ask the agent that delegated to you (lead), or a person, when you cannot go on."
    arguments = Arguments

    team_run: TeamRun
    agent: Agent
    position: Position

    async def run(self, arguments: Arguments, call_id: UUID) -> Output:
        if arguments.target == "human":
            return Output(
                put_to_a_person(self.team_run, self.agent, call_id, arguments.question).answer
            )
        if not self.agent.parent_id:
            raise ToolError("No agent is above you. Decide by yourself, or ask a human.")
        lead = self.team_run.ledger.get(Agent, self.agent.parent_id).spec
        spec = Spec(
            model=lead.model,
            instructions=prompts.CONSULTATION,
            persona=lead.persona,
            task=paragraphs(
                f"Your task:\n{lead.task}",
                f"You delegated:\n{self.agent.spec.task}",
                f"The question:\n{arguments.question}",
            ),
        )
        here = replace(
            self.position, key=call_id.hex, parent_id=self.agent.id, tool_call_id=call_id
        )
        consulted = await call_helper(self.team_run, here, "consultation", spec)
        if not consulted.is_done:
            raise ToolError(f"The lead could not answer. {consulted.note}")
        return Output(consulted.answer)

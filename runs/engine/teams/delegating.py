"""delegate, team and create_subagent."""

from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from uuid import UUID

from pydantic import BaseModel, Field

from runs.engine.agent.records import Agent, ToolCall
from runs.engine.catalog.permissions import strictest
from runs.engine.catalog.types import ALLOW, ASK, DENY, AgentType, Name, Team
from runs.engine.llm.messages import ToolSpec
from runs.engine.teams.asking import require_approval
from runs.engine.teams.context import Position, TeamRun
from runs.engine.teams.stages import Employ, TeamStages
from runs.engine.tools.base import Output, Tool, ToolError, clip
from runs.options import Prose

A = TypeVar("A", bound=BaseModel)


@dataclass
class Downward(Tool[A]):
    team_run: TeamRun
    agent: Agent
    position: Position
    employ: Employ

    @abstractmethod
    def choices(self) -> dict[str, str]:
        """The names that it takes, and what each is for."""

    @property
    def spec(self) -> ToolSpec:
        listed = "".join(f"\n- {name}: {about[:200]}" for name, about in self.choices().items())
        return replace(super().spec, description=self.description + listed)

    def parse(self, text: str) -> A:
        try:
            return super().parse(text)
        except ToolError as error:
            raise self.refusal(str(error)) from None

    def refusal(self, why: str) -> ToolError:
        return ToolError(f"{why} Valid names: {', '.join(self.choices()) or 'none'}.")

    def below(self, call_id: UUID) -> Position:
        return replace(
            self.position, key=call_id.hex, parent_id=self.agent.id, tool_call_id=call_id
        )


class Delegation(BaseModel):
    type: str
    task: str = Field(min_length=1, description="All that it needs: it sees nothing else")


class Delegate(Downward[Delegation]):
    name = "delegate"
    description = "Give a task to a fresh agent of one of these types, and get its answer."
    arguments = Delegation

    def choices(self) -> dict[str, str]:
        return {
            name: agent_type.description
            for name, agent_type in self._types().items()
            if name not in self.position.callers and self._level(agent_type) != DENY
        }

    def changes_files(self, text: str) -> bool:
        with suppress(ToolError, KeyError):
            return self.position.authority.hand_to(
                self._types()[self.parse(text).type]
            ).can_change_files
        return False

    async def run(self, arguments: Delegation, call_id: UUID) -> Output:
        name, task = arguments.type, arguments.task
        if not (agent_type := self._types().get(name)):
            raise self.refusal(f"There is no type {name!r}.")
        if name in self.position.callers:
            raise self.refusal(f"{name} is already in this chain of delegation.")
        if (level := self._level(agent_type)) == DENY:
            raise self.refusal(f"Delegating to {name} is denied.")
        if level == ASK:
            shown = f"To {name} {agent_type.url}\n\n{task}"
            require_approval(self.team_run, self.agent, call_id, self.name, shown)
        agent = await self.employ(self.team_run, self.below(call_id), agent_type, task, False)
        if not agent.is_done:
            raise ToolError(f"{name} failed. {agent.note}")
        return Output(clip(agent.answer))

    def _level(self, agent_type: AgentType) -> str:
        """Both have a say: the caller, and the type that would be called."""
        return strictest(
            self.position.authority.own["delegate"], agent_type.levels.get("delegate", ALLOW)
        )

    def _types(self) -> dict[str, AgentType]:
        temporary = {}
        for call in self.team_run.ledger.find(ToolCall, agent_id=self.agent.id):
            if call.name == CreateSubagent.name and self.team_run.options.temporary_types:
                with suppress(ToolError):
                    made = CreateSubagent().parse(call.arguments)
                    temporary[made.name] = AgentType(**made.model_dump())
        return temporary | self.team_run.catalog.types


class TemporaryType(BaseModel):
    name: Name
    system_prompt: Prose


class CreateSubagent(Tool[TemporaryType]):
    name = "create_subagent"
    description = "Define a type for this run only, under a new name, to delegate to."
    arguments = TemporaryType

    async def run(self, arguments: TemporaryType, call_id: UUID) -> Output:
        # The stored call is the definition.
        return Output(f"Created {arguments.name}.")


class Engagement(BaseModel):
    name: str
    task: str = Field(min_length=1)


class RunTeam(Downward[Engagement]):
    name = "team"
    description = "Give a task to one of these teams, and get each stage's result."
    arguments = Engagement

    def choices(self) -> dict[str, str]:
        catalog, may_delegate = (
            self.team_run.catalog,
            self.position.authority.own["delegate"] == ALLOW,
        )
        return {
            name: team.description
            for name, team in catalog.teams.items()
            if name not in self.position.teams
            and not any(stage.type in self.position.callers for stage in team.stages)
            # A remote stage sends the task away, which only `delegate` allows.
            and (may_delegate or not any(catalog.types[stage.type].url for stage in team.stages))
            and not self._remotes(team, DENY)
        }

    def changes_files(self, text: str) -> bool:
        return self.position.authority.can_change_files

    async def run(self, arguments: Engagement, call_id: UUID) -> Output:
        if arguments.name not in self.choices():
            raise self.refusal(f"There is no team {arguments.name!r} that can be run from here.")
        team = self.team_run.catalog.teams[arguments.name]
        if guarded := self._remotes(team, ASK):
            shown = "".join(f"To {name} {url}\n" for name, url in guarded.items())
            shown += f"As part of the team {team.name}\n\n{arguments.task}"
            require_approval(self.team_run, self.agent, call_id, Delegate.name, shown)
        work = TeamStages(self.team_run, self.below(call_id), team, arguments.task, self.employ)
        if shortfall := await work.run():
            raise ToolError(clip(f"{shortfall}\n\n{work.results()}"))
        return Output(clip(work.results()))

    def _remotes(self, team: Team, level: str) -> dict[str, str]:
        """The URL of each remote type in the team that sets `delegate` to this level."""
        types = {stage.type: self.team_run.catalog.types[stage.type] for stage in team.stages}
        return {
            name: agent_type.url
            for name, agent_type in types.items()
            if agent_type.url and agent_type.levels.get("delegate") == level
        }


def tools(team_run: TeamRun, agent: Agent, position: Position, employ: Employ) -> list[Tool[Any]]:
    inventing = [CreateSubagent()] if team_run.options.temporary_types else []
    return [Delegate(team_run, agent, position, employ), *inventing]

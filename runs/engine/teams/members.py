"""An agent of some type at work, with the tools that its authority allows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Agent, Spec
from runs.engine.agent.role import AgentRole, NoAnswer
from runs.engine.catalog.permissions import strictest
from runs.engine.catalog.types import ALLOW, ASK, CATEGORIES, DENY, AgentType
from runs.engine.llm.messages import Reply
from runs.engine.teams import delegating, prompts, remote
from runs.engine.teams.asking import Ask, Supervised
from runs.engine.teams.context import DEFAULT_ROUNDS, MAX_DEPTH, Position, TeamRun
from runs.engine.tools.base import MAX_OUTPUT_CHARS, Tool
from runs.engine.tools.command import RunCommand
from runs.engine.tools.files import EditFile, WriteFile
from runs.engine.tools.toolbox import in_category

MEMBER = "member"


class Member(AgentRole):
    def __init__(self, agent: Agent, team_run: TeamRun, position: Position) -> None:
        """`place` has this agent's own authority, and its type last among the callers."""
        super().__init__(agent)
        self.team_run, self.position = team_run, position

    def tools(self) -> Sequence[Tool[Any]]:
        levels = dict(self.position.authority.own)
        if levels["edit"] == ASK:
            # A command's changes are edits.
            levels["bash"] = strictest(levels["bash"], ASK)
        # Delegating decides by itself whom to ask, and a question needs no approval.
        return [
            Supervised(tool, self.team_run, self.agent)
            if levels[category] == ASK and category not in ("delegate", "ask")
            else tool
            for category, tools in self._by_category().items()
            if levels[category] != DENY
            for tool in tools
        ]

    def _by_category(self) -> dict[str, list[Tool[Any]]]:
        team_run, agent, position = self.team_run, self.agent, self.position
        workspace, save = team_run.workspace, partial(team_run.save_file, agent)
        may_edit = position.authority.own["edit"] in (ALLOW, ASK)
        can_run = "bash" in team_run.options.allow and (
            team_run.options.unsafe_commands or team_run.has_sandbox
        )
        keep = save if may_edit else None
        has_room_below = team_run.inputs.depth + len(position.callers) < MAX_DEPTH
        reading = {c: team_run.toolbox.take(in_category(c), MAX_OUTPUT_CHARS) for c in CATEGORIES}
        return reading | {
            "edit": [WriteFile(workspace, save), EditFile(workspace, save)],
            "bash": [RunCommand(workspace, keep, team_run.has_sandbox)] if can_run else [],
            "delegate": delegating.tools(team_run, agent, position, employ)
            if has_room_below
            else [],
            "team": [delegating.RunTeam(team_run, agent, position, employ)]
            if has_room_below
            else [],
            "ask": [Ask(team_run, agent, position)],
        }

    def conclude(self, reply: Reply) -> None:
        super().conclude(reply)
        if reply.cut_off:
            self.fail(NoAnswer("Its answer was cut off. Raise --max-output-tokens."))
        elif not self.agent.answer.strip():
            self.fail(NoAnswer("Its answer was empty."))


async def employ(
    team_run: TeamRun, position: Position, agent_type: AgentType, task: str, plan: bool = False
) -> Agent:
    """Have an agent of this type do the task, unless one already has. It may have failed."""
    own = replace(
        position,
        authority=position.authority.hand_to(agent_type, plan),
        callers=(*position.callers, agent_type.name),
        history=[],
    )
    agent, key = team_run.attempt_at(position)
    if agent and not agent.is_open:
        return agent
    agent = agent or Agent(
        key=key,
        role=remote.REMOTE if agent_type.url else MEMBER,
        name=agent_type.name,
        parent_id=position.parent_id,
        tool_call_id=position.tool_call_id,
        retry=team_run.session.retry,
        spec=_spec(team_run, position, agent_type, task),
    )
    if agent_type.url:
        await remote.consult(team_run, agent, agent_type, team_run.inputs.depth + len(own.callers))
        return agent
    member = Member(agent, team_run, own)
    agent.spec.tools = [tool.spec.name for tool in member.tools()]
    await team_run.session.see_through(member)
    return agent


def _spec(team_run: TeamRun, position: Position, agent_type: AgentType, task: str) -> Spec:
    notes = team_run.notes and f"The owners' notes on these files:\n{team_run.notes}"
    return Spec(
        model=team_run.model_for(agent_type),
        instructions="" if agent_type.url else paragraphs(prompts.MEMBER, notes),
        persona=agent_type.system_prompt,
        history=position.history,
        task=task,
        max_rounds=team_run.options.max_rounds or DEFAULT_ROUNDS,
    )

"""An agent of some type at work, with the tools that its authority allows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Agent, Spec
from runs.engine.agent.role import NoAnswer, Role
from runs.engine.catalog.permissions import strictest
from runs.engine.catalog.types import ALLOW, ASK, DENY, AgentType
from runs.engine.llm.messages import Reply
from runs.engine.teams import delegating, prompts, remote
from runs.engine.teams.asking import Ask, Supervised
from runs.engine.teams.context import DEFAULT_ROUNDS, MAX_DEPTH, Crew, Place
from runs.engine.tools.base import MAX_OUTPUT_CHARS, Tool
from runs.engine.tools.command import RunCommand
from runs.engine.tools.files import EditFile, ListDir, WriteFile

MEMBER = "member"


class Member(Role):
    def __init__(self, agent: Agent, crew: Crew, place: Place) -> None:
        """`place` has this agent's own authority, and its type last among the callers."""
        super().__init__(agent)
        self.crew, self.place = crew, place

    def tools(self) -> Sequence[Tool[Any]]:
        levels = dict(self.place.authority.own)
        if levels["edit"] == ASK:
            # A command's changes are edits.
            levels["bash"] = strictest(levels["bash"], ASK)
        # Delegating decides by itself whom to ask, and a question needs no approval.
        return [
            Supervised(tool, self.crew, self.agent)
            if levels[category] == ASK and category not in ("delegate", "ask")
            else tool
            for category, tools in self._by_category().items()
            if levels[category] != DENY
            for tool in tools
        ]

    def _by_category(self) -> dict[str, list[Tool[Any]]]:
        crew, agent, place = self.crew, self.agent, self.place
        workspace, save = crew.workspace, partial(crew.save_file, agent)
        may_edit = place.authority.own["edit"] in (ALLOW, ASK)
        can_run = "bash" in crew.options.allow and (
            crew.options.unsafe_commands or crew.has_sandbox
        )
        keep = save if may_edit else None
        has_room_below = crew.commission.depth + len(place.callers) < MAX_DEPTH
        return {
            "read": crew.toolbox.take(["read_file", "grep"], MAX_OUTPUT_CHARS),
            "list": [ListDir(workspace)],
            "edit": [WriteFile(workspace, save), EditFile(workspace, save)],
            "bash": [RunCommand(workspace, keep, crew.has_sandbox)] if can_run else [],
            "web": crew.toolbox.take(["web_search", "read_page"], MAX_OUTPUT_CHARS),
            "delegate": delegating.tools(crew, agent, place, employ) if has_room_below else [],
            "team": [delegating.RunTeam(crew, agent, place, employ)] if has_room_below else [],
            "ask": [Ask(crew, agent, place)],
        }

    def conclude(self, reply: Reply) -> None:
        super().conclude(reply)
        if reply.cut_off:
            self.fail(NoAnswer("Its answer was cut off. Raise --max-output-tokens."))
        elif not self.agent.answer.strip():
            self.fail(NoAnswer("Its answer was empty."))


async def employ(
    crew: Crew, place: Place, agent_type: AgentType, task: str, plan: bool = False
) -> Agent:
    """Have an agent of this type do the task, unless one already has. It may have failed."""
    own = replace(
        place,
        authority=place.authority.hand_to(agent_type, plan),
        callers=(*place.callers, agent_type.name),
        history=[],
    )
    agent, key = crew.attempt_at(place)
    if agent and not agent.is_open:
        return agent
    agent = agent or Agent(
        key=key,
        role=remote.REMOTE if agent_type.url else MEMBER,
        name=agent_type.name,
        parent_id=place.parent_id,
        tool_call_id=place.tool_call_id,
        retry=crew.session.retry,
        spec=_spec(crew, place, agent_type, task),
    )
    if agent_type.url:
        await remote.consult(crew, agent, agent_type, crew.commission.depth + len(own.callers))
        return agent
    member = Member(agent, crew, own)
    agent.spec.tools = [tool.spec.name for tool in member.tools()]
    await crew.session.see_through(member)
    return agent


def _spec(crew: Crew, place: Place, agent_type: AgentType, task: str) -> Spec:
    notes = crew.notes and f"The owners' notes on these files:\n{crew.notes}"
    return Spec(
        model=crew.model_for(agent_type),
        instructions="" if agent_type.url else paragraphs(prompts.MEMBER, notes),
        persona=agent_type.system_prompt,
        history=place.history,
        task=task,
        max_rounds=crew.options.max_rounds or DEFAULT_ROUNDS,
    )

"""A team: stages in order, some of which go round until their auditor passes the work."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Agent, Spec
from runs.engine.catalog.types import AgentType, Team
from runs.engine.teams import prompts
from runs.engine.teams.context import Position, TeamRun
from runs.engine.teams.helper_calls import PASSED, GiveVerdict, call_until_done
from runs.engine.tools.base import clip

# Has one agent do one task, read-only if the last argument says so.
Employ = Callable[[TeamRun, Position, AgentType, str, bool], Awaitable[Agent]]

VERDICT = "verdict"
MAX_RESULT_CHARS = 12_000
# Finds the shortfall of a loop that ran out, in a stored run's reason.
OUT_OF_ROUNDS = re.compile(r"\S+ had not passed the work after round (\d+)\.")


@dataclass
class TeamStages:
    team_run: TeamRun
    position: Position
    team: Team
    task: str
    employ: Employ
    extra_rounds: int = 0
    # The latest answer of each stage, by its index.
    answers: dict[int, str] = field(default_factory=dict)
    # False when a failed stage or verdict stopped it.
    has_ended: bool = True

    async def run(self) -> str:
        """Returns how it fell short: nothing, if it did not."""
        looped, index, round_number = self.team.looped, 0, 1
        while index < len(self.team.stages):
            here = self._position_of(index, round_number)
            agent = await self._play(here, index, round_number)
            if not agent.is_done:
                self.has_ended = False
                return f"Stage {index + 1} ({agent.name}) failed. {agent.note}"
            self.answers[index] = agent.answer
            index += 1
            if not self.team.loop or index != looped.stop:
                continue
            # Release 1.0.0 went round again after a failed verdict. What it bought is used.
            went_on = self._has_begun(looped.start, round_number + 1)
            verdict = await self._verdict(here, agent, may_retry=not went_on)
            if not (verdict.is_done or went_on):
                self.has_ended = False
                return (
                    f"The call for the verdict on round {round_number} failed, so the work is "
                    f"not judged yet. Resume asks again. {verdict.note}"
                )
            if verdict.answer != PASSED:
                if round_number == self.team.loop.max_iterations + self.extra_rounds:
                    return f"{agent.name} had not passed the work after round {round_number}."
                index, round_number = looped.start, round_number + 1
        return ""

    def results(self, before: int | None = None) -> str:
        return paragraphs(
            *(
                f"From stage {i + 1}, {self.team.stages[i].type}:\n{clip(text, MAX_RESULT_CHARS)}"
                for i, text in self.answers.items()
                if before is None or i < before
            )
        )

    def _position_of(self, index: int, round_number: int) -> Position:
        inside = replace(self.position, teams=(*self.position.teams, self.team.name))
        return inside.within(f"stage{index}.{round_number}")

    def _has_begun(self, index: int, round_number: int) -> bool:
        prefix = self._position_of(index, round_number).key + "/"
        return any(agent.key.startswith(prefix) for agent in self.team_run.ledger.all(Agent))

    async def _play(self, position: Position, index: int, round_number: int) -> Agent:
        stage, looped = self.team.stages[index], self.team.looped
        is_again = round_number > 1 and index in looped
        if not position.parent_id:
            self.team_run.ledger.enter_stage(stage.type[:28] + f", round {round_number}" * is_again)
        memory = self.team_run.inputs.memories.get(self.team.name)
        handoff = self.team.stages[index - 1].handoff_note if index else ""
        briefing = paragraphs(
            f"The team's task:\n{self.task}",
            f"The team's notes from earlier runs:\n{memory}" if memory else "",
            self.results(before=index),
            handoff and f"A note from the stage before yours:\n{handoff}",
            f"This is round {round_number}. The last review did not pass the work:\n"
            f"{clip(self.answers[looped[-1]], MAX_RESULT_CHARS)}"
            if is_again
            else "",
            stage.task_hint and f"Your part:\n{stage.task_hint}",
        )
        agent_type = self.team_run.catalog.types[stage.type]
        return await self.employ(
            self.team_run, position, agent_type, briefing, stage.mode == "plan"
        )

    async def _verdict(self, position: Position, auditor: Agent, may_retry: bool) -> Agent:
        spec = Spec(
            model=auditor.spec.model,
            instructions=prompts.VERDICT,
            task=paragraphs(f"The task:\n{self.task}", f"Your review:\n{auditor.answer}"),
            finisher=GiveVerdict.name,
        )
        below = replace(position.within(VERDICT), parent_id=auditor.id)
        return await call_until_done(self.team_run, below, VERDICT, spec, may_retry)

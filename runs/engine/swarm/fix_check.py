"""A verifier looks at a drafted fix, in the patched workspace."""

from collections.abc import Sequence
from typing import Any

from runs.engine.agent.records import Agent, ToolCall
from runs.engine.llm.messages import Reply
from runs.engine.swarm.context import Swarm, SwarmRole
from runs.engine.swarm.records import Finding
from runs.engine.swarm.verdicts import SubmitVerdict
from runs.engine.swarm.verify import verifier_spec
from runs.engine.tools.base import Tool, clip

FIX_CHECK = "recheck"
FIXED, STILL_THERE, UNDECIDED = "Fixed.", "Still there.", "Undecided."


class FixChecker(SwarmRole):
    def tools(self) -> Sequence[Tool[Any]]:
        return [*self.granted_tools(), SubmitVerdict(self.swarm.workspace)]

    def conclude(self, reply: Reply) -> None:
        super().conclude(reply)
        calls = self.swarm.ledger.find(ToolCall, agent_id=self.agent.id)
        judgement = SubmitVerdict(self.swarm.workspace).outcome(calls)
        word = STILL_THERE if judgement.is_real else FIXED
        self.agent.answer = f"{word if judgement.is_decided else UNDECIDED} {judgement.reasoning}"


async def check_fix(swarm: Swarm, finding: Finding) -> list[str]:
    """Returns why the patch cannot be called a fix: nothing, if it can."""
    earlier = swarm.ledger.find(Agent, role=FIX_CHECK)
    agent = earlier[-1] if earlier else None
    # One that failed stands until a person resumes the run.
    if not agent or not (agent.is_open or agent.is_done or agent.retry == swarm.session.retry):
        agent = Agent(
            key=f"{FIX_CHECK}/{len(earlier)}",
            role=FIX_CHECK,
            name=FIX_CHECK,
            retry=swarm.session.retry,
            spec=verifier_spec(swarm, finding),
        )
    swarm.ledger.enter_stage("rechecking")
    await swarm.session.see_through(FixChecker(agent, swarm))
    if agent.answer.startswith(FIXED):
        return []
    return [f"The patch did not pass its recheck. {clip(agent.answer or agent.note, 1000)}"]

"""Skeptics: each sees one claim, fresh, and tries to refute it."""

import json
from collections.abc import Sequence
from statistics import median_low
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field, model_validator

from runs.engine.agent.limiter import Priority
from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Agent, AgentState, Spec, ToolCall, ToolState
from runs.engine.agent.role import NoAnswer
from runs.engine.catalog.briefs import SEVERITIES
from runs.engine.code.spans import Span
from runs.engine.llm.errors import ModelError
from runs.engine.llm.messages import Reply
from runs.engine.swarm import prompts
from runs.engine.swarm.coercion import coerce
from runs.engine.swarm.context import Swarm, SwarmRole
from runs.engine.swarm.records import Finding, Result, Verdict, Verification
from runs.engine.tools.base import Output, Tool, clip
from runs.engine.tools.toolbox import granted

VERIFIER = "verifier"
LINES_BEFORE = 30
LINES_AFTER = 15
MAX_EXCERPT_BYTES = 12_000
MAX_CLAIM_CHARS = 8000
# Verifiers beyond the panel's size, to stand in for those that give no verdict.
STAND_INS = 1


class Judgement(BaseModel):
    is_real: bool
    confidence: Annotated[float, Field(ge=0, le=1)]
    adjusted_severity: Literal["critical", "high", "medium", "low", "info", "none"] = "none"
    reasoning: str

    @model_validator(mode="before")
    @classmethod
    def _coerce(cls, given: object) -> object:
        return coerce(given, SubmitVerdict().spec.parameters)


class SubmitVerdict(Tool[Judgement]):
    name = "submit_verdict"
    description = "Give your verdict, and end your work."
    arguments = Judgement

    async def run(self, arguments: Judgement, call_id: UUID) -> Output:
        return Output("Received.")


class Verifier(SwarmRole):
    def tools(self) -> Sequence[Tool[Any]]:
        return [*self.granted_tools(), SubmitVerdict()]

    def priority(self, turn: int) -> Priority:
        return Priority.CHECKING

    def conclude(self, reply: Reply) -> None:
        ledger, finding = self.swarm.ledger, self._finding()
        calls = ledger.find(ToolCall, agent_id=self.agent.id)
        submitted = [c for c in calls if c.name == SubmitVerdict.name and c.state == ToolState.DONE]
        judgement = SubmitVerdict().parse(submitted[-1].arguments)
        seen = [*self.agent.spec.spans, *(span for call in calls for span in call.spans)]
        severity = judgement.adjusted_severity
        ledger.save(
            Verdict(
                finding_id=finding.id,
                agent_id=self.agent.id,
                is_real=judgement.is_real,
                confidence=judgement.confidence,
                severity=severity if severity in SEVERITIES else "",
                reasoning=judgement.reasoning,
                files=sorted({span.path for span in seen}),
            )
        )
        self.agent.state = AgentState.DONE
        self.agent.answer = judgement.reasoning
        seat_verifiers(self.swarm, finding)

    def fail(self, error: ModelError | NoAnswer) -> None:
        super().fail(error)
        seat_verifiers(self.swarm, self._finding())

    def _finding(self) -> Finding:
        assert self.agent.finding_id
        return self.swarm.ledger.get(Finding, self.agent.finding_id)


def seat_verifiers(swarm: Swarm, finding: Finding) -> None:
    """Count a finding's votes, and start only as many verifiers as could still decide it."""
    if not finding.panel:
        return
    verdicts = swarm.ledger.find(Verdict, finding_id=finding.id)
    _decide(swarm, finding, verdicts)

    verifiers = swarm.ledger.find(Agent, finding_id=finding.id)
    failed = [
        verifier
        for verifier in verifiers
        if verifier.retry == swarm.session.retry
        and verifier.state in (AgentState.FAILED, AgentState.REFUSED)
    ]
    if any(verifier.state == AgentState.REFUSED for verifier in failed):
        return
    real = sum(verdict.is_real for verdict in verdicts)
    needed = _majority(finding) - max(real, len(verdicts) - real)
    seats = finding.panel - len(verdicts) - max(0, len(failed) - STAND_INS)
    if needed <= seats:
        at_work = sum(verifier.is_open for verifier in verifiers)
        for seat in range(len(verifiers), len(verifiers) + needed - at_work):
            swarm.session.start(Verifier(_new_verifier(swarm, finding, seat), swarm))


def _decide(swarm: Swarm, finding: Finding, verdicts: list[Verdict]) -> None:
    real = [verdict for verdict in verdicts if verdict.is_real]
    if len(real) >= _majority(finding):
        verification = Verification.CONFIRMED
    elif len(verdicts) - len(real) >= _majority(finding):
        verification = Verification.REFUTED
    else:
        verification = Verification.UNVERIFIED
    severity = finding.severity
    ranks = [SEVERITIES.index(verdict.severity) for verdict in real if verdict.severity]
    if verification == Verification.CONFIRMED and severity and ranks:
        # Of two middle votes, the more severe.
        severity = SEVERITIES[median_low(ranks)]
    if (verification, severity) != (finding.verification, finding.severity):
        finding.verification, finding.severity = verification, severity
        swarm.ledger.save(finding)


def _majority(finding: Finding) -> int:
    return finding.panel // 2 + 1


def _new_verifier(swarm: Swarm, finding: Finding, seat: int) -> Agent:
    claim = clip(json.dumps(finding.payload, ensure_ascii=False), MAX_CLAIM_CHARS)
    reminder = f"You are skeptic {seat + 1}. Judge on your own." if seat else ""
    return Agent(
        key=f"{VERIFIER}/{finding.key}/{seat}",
        role=VERIFIER,
        name=f"verifier {seat + 1}" if seat or finding.panel > 1 else VERIFIER,
        parent_id=swarm.ledger.find(Result, finding_id=finding.id)[0].agent_id,
        finding_id=finding.id,
        retry=swarm.session.retry,
        spec=Spec(
            model=swarm.model_for(VERIFIER),
            instructions=prompts.instructions(VERIFIER, swarm.inputs, swarm.options),
            task=paragraphs(f"The claim:\n{claim}", reminder),
            spans=_excerpt(swarm, finding),
            tools=granted(swarm.brief.tools.verifier, swarm.options),
            finisher=SubmitVerdict.name,
            max_rounds=swarm.rounds,
        ),
    )


def _excerpt(swarm: Swarm, finding: Finding) -> list[Span]:
    """The code around the finding. The verifier has tools for the rest."""
    if not finding.path:
        return []
    room = min(MAX_EXCERPT_BYTES, swarm.room(VERIFIER, 0.25))
    first, last = finding.quote_start, finding.quote_start + finding.quote.count("\n")
    for share in (1, 2, 4, 16):
        around = Span(finding.path, first - LINES_BEFORE // share, last + LINES_AFTER // share)
        # Not `size`, which indexes the whole file to measure these few lines.
        if len(swarm.workspace.numbered(around).encode()) <= room:
            return [swarm.workspace.clip(around)]
    return []

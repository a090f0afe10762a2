"""Verifiers: each sees one claim, fresh, and tries to refute it."""

import json
from collections import Counter
from collections.abc import Sequence
from statistics import median_low
from typing import Any

from runs.engine.agent.limiter import Priority
from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Agent, AgentState, Spec, ToolCall
from runs.engine.agent.role import NoAnswer
from runs.engine.catalog.briefs import SEVERITIES, severity_in
from runs.engine.code.spans import Span
from runs.engine.code.surroundings import named_in, surroundings
from runs.engine.llm.errors import ModelError
from runs.engine.llm.messages import Reply
from runs.engine.swarm import prompts
from runs.engine.swarm.context import Swarm, SwarmRole
from runs.engine.swarm.records import Finding, Result, Verdict, Verification
from runs.engine.swarm.traces import anchored
from runs.engine.swarm.verdicts import Judgement, PlacedJudgement, SubmitVerdict
from runs.engine.tools.base import Tool, clip, unquote_json
from runs.engine.tools.toolbox import granted

VERIFIER = "verifier"
MAX_EXCERPT_BYTES = 14_000
MAX_CLAIM_CHARS = 8000
# Verifiers beyond the panel's size, to stand in for those that give no verdict.
STAND_INS = 1


class Verifier(SwarmRole):
    def __init__(self, agent: Agent, swarm: Swarm) -> None:
        super().__init__(agent, swarm)
        assert agent.finding_id
        self.finding = swarm.ledger.get(Finding, agent.finding_id)
        shape = PlacedJudgement if _is_moved(self.finding) else Judgement
        is_lost = _is_moved(self.finding) and not self.finding.line
        self.submit = SubmitVerdict(swarm.workspace, shape, is_lost, swarm.brief.result)

    def tools(self) -> Sequence[Tool[Any]]:
        return [*self.granted_tools(), self.submit]

    def priority(self, turn: int) -> Priority:
        return Priority.CHECKING

    def conclude(self, reply: Reply) -> None:
        ledger, finding = self.swarm.ledger, self.finding
        calls = ledger.find(ToolCall, agent_id=self.agent.id)
        judgement = self.submit.outcome(calls)
        if judgement.is_real and (place := judgement.place(self.swarm.workspace)):
            finding.move_to(place, place.start, self.swarm.workspace)
            ledger.save(finding)
        seen = [*self.agent.spec.spans, *(span for call in calls for span in call.spans)]
        severity, tier = judgement.adjusted_severity, str(judgement.tier).strip().lower()
        tiers = {choice.lower(): choice for choice in self.swarm.brief.result.tiers}
        steps = judgement.trace if self.swarm.brief.result.trace else []
        ledger.save(
            Verdict(
                finding_id=finding.id,
                agent_id=self.agent.id,
                is_real=judgement.is_real,
                confidence=judgement.confidence,
                severity=severity if severity in SEVERITIES else "",
                tier=tiers.get(tier, ""),
                trace=anchored(unquote_json(steps), self.swarm.workspace),
                reasoning=judgement.reasoning,
                files=sorted({span.path for span in seen}),
                is_decided=judgement.is_decided,
                is_stale=not self.agent.key.startswith(_key_prefix(finding)),
            )
        )
        self.agent.state = AgentState.DONE
        self.agent.answer = judgement.reasoning
        seat_verifiers(self.swarm, finding)

    def fail(self, error: ModelError | NoAnswer) -> None:
        super().fail(error)
        seat_verifiers(self.swarm, self.finding)


def seat_verifiers(swarm: Swarm, finding: Finding) -> None:
    """Count a finding's votes, and start only as many verifiers as could still decide it."""
    if not finding.panel:
        return
    verdicts = votes_on(swarm, finding)
    _decide(swarm, finding, verdicts)
    everyone = swarm.ledger.find(Agent, finding_id=finding.id)
    verifiers = [agent for agent in everyone if agent.key.startswith(_key_prefix(finding))]
    failed = [
        verifier
        for verifier in verifiers
        if verifier.retry == swarm.session.retry
        and verifier.state in (AgentState.FAILED, AgentState.REFUSED)
    ]
    if any(verifier.state == AgentState.REFUSED for verifier in failed):
        return
    needed = _votes_needed(finding, verdicts)
    seats = finding.panel - len(verdicts) - max(0, len(failed) - STAND_INS)
    if needed <= seats:
        at_work = sum(verifier.is_open for verifier in verifiers)
        for seat in range(len(verifiers), len(verifiers) + needed - at_work):
            swarm.session.start(Verifier(_new_verifier(swarm, finding, seat), swarm))


def votes_on(swarm: Swarm, finding: Finding) -> list[Verdict]:
    return [v for v in swarm.ledger.find(Verdict, finding_id=finding.id) if not v.is_stale]


def _votes_needed(finding: Finding, verdicts: list[Verdict]) -> int:
    """For the side that leads to win."""
    sides = Counter(verdict.is_real for verdict in verdicts if verdict.is_decided)
    return _majority(finding) - max(sides.values(), default=0)


def _decide(swarm: Swarm, finding: Finding, verdicts: list[Verdict]) -> None:
    decided = [verdict for verdict in verdicts if verdict.is_decided]
    real = [verdict for verdict in decided if verdict.is_real]
    if len(real) >= _majority(finding):
        verification = Verification.CONFIRMED
    elif len(decided) - len(real) >= _majority(finding):
        verification = Verification.REFUTED
    else:
        verification = Verification.UNVERIFIED
    before = finding.model_copy()
    if verification == Verification.CONFIRMED:
        _correct(finding, real, swarm.brief.result.tiers)
    is_past_deciding = _votes_needed(finding, verdicts) > finding.panel - len(verdicts)
    finding.is_undecided = is_past_deciding and len(decided) < len(verdicts)
    finding.verification = verification
    finding.resolution = finding.resolved()
    if finding != before:
        swarm.ledger.save(finding)


def _correct(finding: Finding, verdicts: list[Verdict], tiers: list[str]) -> None:
    """Take the middle vote, and of two middle votes the graver."""
    ranks = [SEVERITIES.index(verdict.severity) for verdict in verdicts if verdict.severity]
    if finding.severity and ranks:
        finding.severity = SEVERITIES[median_low(ranks)]
    if ranks := [tiers.index(verdict.tier) for verdict in verdicts if verdict.tier in tiers]:
        finding.tier = tiers[median_low(ranks)]
    finding.trace = next((verdict.trace for verdict in verdicts if verdict.trace), finding.trace)


def _key_prefix(finding: Finding) -> str:
    revision = f".{finding.revision}" if finding.revision else ""
    return f"{VERIFIER}/{finding.key}{revision}/"


def _is_moved(finding: Finding) -> bool:
    return finding.recheck is not None and not finding.recheck.line_stands


def _majority(finding: Finding) -> int:
    return finding.panel // 2 + 1


def _new_verifier(swarm: Swarm, finding: Finding, seat: int) -> Agent:
    reminder = f"You are skeptic {seat + 1}. Judge on your own." if seat else ""
    return Agent(
        key=f"{_key_prefix(finding)}{seat}",
        role=VERIFIER,
        name=f"verifier {seat + 1}" if seat or finding.panel > 1 else VERIFIER,
        parent_id=swarm.ledger.find(Result, finding_id=finding.id)[0].agent_id,
        finding_id=finding.id,
        retry=swarm.session.retry,
        spec=verifier_spec(swarm, finding, reminder),
    )


def verifier_spec(swarm: Swarm, finding: Finding, reminder: str = "") -> Spec:
    recheck = finding.recheck
    # How sure the finder was would only sway the verifier.
    said = {
        n: v
        for n, v in (recheck.claim if recheck else finding.payload).items()
        if n != "confidence"
    }
    if finding.trace:
        said[swarm.brief.result.trace] = [step.model_dump() for step in finding.trace]
    claim = json.dumps(said, ensure_ascii=False)
    places = [Span(finding.path, finding.quote_start, finding.quote_end)] if finding.line else []
    places += recheck.near if recheck else []
    steps = [step.span for step in finding.trace]
    steps += named_in(claim, finding.path, swarm.workspace, swarm.index)
    room = min(MAX_EXCERPT_BYTES, swarm.room(VERIFIER, 0.25))
    excerpt = surroundings(places, steps, swarm.workspace, swarm.index, room)
    told = clip(claim, MAX_CLAIM_CHARS)
    # A recheck's evidence is of an earlier version, so it is none of this snapshot's lines.
    quoted = places[:1] if finding.line and not recheck else []
    quoted += [step.span for step in finding.trace if _opens_in(step.evidence, told)]
    return Spec(
        model=swarm.model_for(VERIFIER),
        instructions=swarm.instructions(VERIFIER),
        task=paragraphs(
            "\n".join(excerpt.remarks),
            prompts.recheck(recheck) if recheck and not recheck.file_stands else "",
            _milder_claims(swarm, finding),
            f"The claim:\n{told}",
            reminder,
        ),
        spans=excerpt.spans,
        quoted=quoted,
        tools=granted(swarm.brief.tools.verifier, swarm.options),
        finisher=SubmitVerdict.name,
        max_rounds=swarm.rounds,
    )


def _opens_in(evidence: str, claim: str) -> bool:
    """A long claim is cut, and its last steps with it."""
    return json.dumps(evidence[:20], ensure_ascii=False)[:-1] in claim


def _milder_claims(swarm: Swarm, finding: Finding) -> str:
    """A claim that a graver one replaced must not fall with it."""
    results = swarm.ledger.find(Result, finding_id=finding.id) if finding.revision else []
    milder = [r.payload for r in results if severity_in(r.payload) != severity_in(finding.payload)]
    said = "\n".join(f"- {each.get('title')}: {each.get('description', '')}" for each in milder)
    return said and f"{prompts.MILDER}\n{clip(said, MAX_CLAIM_CHARS // 2)}"

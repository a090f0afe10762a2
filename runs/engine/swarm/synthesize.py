"""One tool-free pass writes the narrative. Findings and figures are rendered without a model."""

import json
from hashlib import sha256

from runs.engine.agent.prompts import paragraphs
from runs.engine.agent.records import Agent, AgentState, Spec
from runs.engine.agent.role import NoAnswer
from runs.engine.catalog.briefs import ResultShape, severity_rank
from runs.engine.code.spans import Span, count_lines
from runs.engine.llm.errors import ModelError, Overflow
from runs.engine.llm.messages import Reply
from runs.engine.swarm.context import Swarm, SwarmRole
from runs.engine.swarm.records import Finding

SYNTHESIZER = "synthesizer"
MAX_OVERFLOWS = 3
# The writer needs the claim, not its proof or its patch.
DETAIL_FIELDS = ("evidence", "suggested_fix", "confidence")


class Synthesizer(SwarmRole):
    NOTICE = "The narrative is missing or unfinished."

    def conclude(self, reply: Reply) -> None:
        super().conclude(reply)
        if reply.cut_off:
            self.agent.note = "Its reply was cut off at the output limit."
        if self.agent.answer.strip():
            self._tell(self.agent.note)
        else:
            self.fail(NoAnswer(self.agent.note or "Its reply was empty."))

    def fail(self, error: ModelError | NoAnswer) -> None:
        super().fail(error)
        if isinstance(error, Overflow):
            self.agent.state = AgentState.SUPERSEDED
        if not isinstance(error, Overflow) or self.agent.key.endswith(f"/{MAX_OVERFLOWS - 1}"):
            self._tell(self.agent.note)

    def _tell(self, trouble: str) -> None:
        """A resume can write the narrative anew, so only the latest attempt's notice stands."""
        ledger = self.swarm.ledger
        progress = ledger.progress
        progress.notices = [text for text in progress.notices if not text.startswith(self.NOTICE)]
        ledger.save(progress)
        if trouble:
            ledger.notice(f"{self.NOTICE} {trouble}")


async def synthesize(swarm: Swarm) -> None:
    ledger = swarm.ledger
    findings = [f for f in swarm.findings() if f.stands]
    findings.sort(key=lambda f: (severity_rank(f.severity), f.path, f.line, f.key))
    claims = [_describe(finding, swarm.brief.result) for finding in findings]
    read = f"{ledger.progress.lines_read:,} of {count_lines(swarm.inputs.scope):,} lines were read."
    # A resume that found nothing new keeps the narrative that it has.
    digest = sha256(paragraphs(read, *claims).encode()).hexdigest()[:16]
    writers = ledger.find(Agent, role=SYNTHESIZER)
    await swarm.session.wait_for(lambda: writers)
    if writers and digest in writers[-1].key and writers[-1].state == AgentState.DONE:
        return
    for overflows in range(MAX_OVERFLOWS):
        key = f"{SYNTHESIZER}/{digest}/{swarm.session.retry}/{overflows}"
        if not ledger.find(Agent, key=key):
            room = swarm.room(SYNTHESIZER, 0.6) // 2**overflows
            spec = _spec(swarm, read, findings, claims, room)
            agent = Agent(key=key, role=SYNTHESIZER, name="synthesis", spec=spec)
            swarm.session.start(Synthesizer(agent, swarm))
        await swarm.session.wait_for(lambda: ledger.find(Agent, role=SYNTHESIZER))
        if ledger.find(Agent, key=key)[0].state != AgentState.SUPERSEDED:
            return


def _describe(finding: Finding, shape: ResultShape) -> str:
    details = (*DETAIL_FIELDS, shape.trace)
    claim = {name: value for name, value in finding.payload.items() if name not in details}
    if finding.tier:
        claim[shape.tier] = finding.tier
    if finding.severity:
        claim["severity"] = finding.severity
    if finding.panel:
        claim["verification"] = finding.verification
    return json.dumps(claim, ensure_ascii=False)


def _spec(swarm: Swarm, read: str, findings: list[Finding], claims: list[str], room: int) -> Spec:
    shown = []
    for claim in claims:
        if (room := room - len(claim.encode())) < 0:
            break
        shown.append(claim)
    if len(shown) < len(claims):
        swarm.ledger.notice(
            f"The narrative draws on the first {len(shown):,} of {len(claims):,} results: "
            "the rest did not fit the model's window."
        )
    return Spec(
        model=swarm.model_for(SYNTHESIZER),
        instructions=swarm.instructions(SYNTHESIZER),
        task=paragraphs(read, f"{len(shown)} of the {len(claims)} results:", "\n".join(shown)),
        quoted=[span for pair in zip(findings, shown, strict=False) for span in _quoted(*pair)],
    )


def _quoted(finding: Finding, claim: str) -> list[Span]:
    """The evidence is left out, but a title or description may repeat its lines."""
    return [
        Span(finding.path, number, number)
        for number, line in enumerate(finding.quote.split("\n"), finding.quote_start)
        if any(map(str.isalnum, line))
        and json.dumps(line.strip(), ensure_ascii=False)[1:-1] in claim
    ]

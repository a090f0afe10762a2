"""Groups a run's results into findings."""

import json
from hashlib import sha256

from runs.engine.agent.records import Agent
from runs.engine.catalog.briefs import severity_in, severity_rank
from runs.engine.swarm.claims import Claim
from runs.engine.swarm.context import Swarm
from runs.engine.swarm.records import Finding, Result, Verdict
from runs.engine.swarm.verify import seat_verifiers

FROM_THE_CLAIM = (
    *("title", "payload", "quote", "quote_start"),
    *("severity", "verification", "is_undecided"),
)


def file_claim(swarm: Swarm, worker: Agent, claim: Claim) -> None:
    """Keep what the worker said. If it is a new finding, send it to be verified."""
    result = Result(
        agent_id=worker.id,
        finder=worker.name,
        pass_number=worker.pass_number,
        payload=claim.payload,
        rejection=claim.fault,
    )
    if not claim.fault:
        finding = _as_finding(swarm, claim)
        if known := swarm.ledger.find(Finding, key=finding.key):
            finding = _merged(swarm, known[0], finding)
        swarm.ledger.save(finding)
        result.finding_id = finding.id
    swarm.ledger.save(result)
    if result.finding_id:
        seat_verifiers(swarm, finding)


def gravest_first(claims: list[Claim]) -> list[Claim]:
    """So that no verifier is spent on a claim that the next one replaces."""
    return sorted(claims, key=lambda claim: severity_rank(severity_in(claim.payload)))


def _as_finding(swarm: Swarm, claim: Claim) -> Finding:
    brief, payload = swarm.brief, claim.payload
    finding = Finding(
        key=_digest(payload),
        title=claim.title,
        kind=str(payload.get(brief.result.kind, "")).strip(),
        payload=payload,
        severity=severity_in(payload),
        panel=swarm.options.verify_votes if brief.verify and swarm.options.verify else 0,
    )
    if claim.place:
        finding.move_to(claim.place, payload["line"], swarm.workspace)
        # With no kind, only their words can tell two claims on one line apart.
        finding.key = _digest([finding.path, finding.line, (finding.kind or finding.title).lower()])
    return finding


def _merged(swarm: Swarm, known: Finding, new: Finding) -> Finding:
    """A finding takes its gravest claim. What was said of a milder one does not settle that."""
    if severity_rank(new.severity) < severity_rank(severity_in(known.payload)):
        for name in FROM_THE_CLAIM:
            setattr(known, name, getattr(new, name))
        known.revision += 1
        for verdict in swarm.ledger.find(Verdict, finding_id=known.id):
            verdict.is_stale = True
            swarm.ledger.save(verdict)
    return known


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]

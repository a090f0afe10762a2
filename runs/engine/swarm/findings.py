"""Groups a run's results into findings."""

import json
from hashlib import sha256

from runs.engine.agent.records import Agent
from runs.engine.catalog.briefs import SEVERITIES
from runs.engine.swarm.context import Swarm
from runs.engine.swarm.records import Finding, Result
from runs.engine.swarm.submissions import Claim
from runs.engine.swarm.verify import seat_verifiers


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
            [finding] = known
        swarm.ledger.save(finding)
        result.finding_id = finding.id
    swarm.ledger.save(result)
    if result.finding_id:
        seat_verifiers(swarm, finding)


def _as_finding(swarm: Swarm, claim: Claim) -> Finding:
    brief, payload = swarm.brief, claim.payload
    severity = str(payload.get("severity", "")).lower()
    finding = Finding(
        key=_digest(payload),
        title=claim.title,
        kind=str(payload.get(brief.result.kind, "")).strip(),
        payload=payload,
        severity=severity if severity in SEVERITIES else "",
        panel=swarm.options.verify_votes if brief.verify and swarm.options.verify else 0,
    )
    if claim.place:
        path, start, end = claim.place
        finding.path, finding.quote_start = path, start
        finding.quote = "\n".join(swarm.workspace.lines(path)[start - 1 : end])
        # Within a longer quote, the finder knows best which line it means.
        finding.line = payload["line"] if start <= payload["line"] <= end else start
        finding.payload = {**payload, "file": path, "line": finding.line}
        finding.key = _digest([path, finding.line, finding.kind.lower()])
    return finding


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]

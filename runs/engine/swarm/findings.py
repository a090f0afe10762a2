"""Groups a run's results into findings."""

import json
from collections.abc import Iterable
from hashlib import sha256

from runs.engine.agent.records import Agent
from runs.engine.catalog.briefs import severity_in, severity_rank
from runs.engine.code.statements import is_one_statement
from runs.engine.swarm.claims import Claim
from runs.engine.swarm.context import Swarm
from runs.engine.swarm.records import Finding, Result, Verdict
from runs.engine.swarm.verify import seat_verifiers

FROM_THE_CLAIM = (
    *("title", "kind", "payload", "line", "quote", "quote_start"),
    *("severity", "tier", "trace", "group", "verification", "is_undecided"),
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
        finding = as_finding(swarm, claim)
        if known := _repeated(swarm, worker, finding):
            finding = _merged(swarm, known, finding)
        swarm.ledger.save(finding)
        result.finding_id = finding.id
    swarm.ledger.save(result)
    if result.finding_id:
        seat_verifiers(swarm, finding)


def file_own_claim(swarm: Swarm, finder: str, claim: Claim) -> None:
    """A claim that no agent made. It joins a worker's, which knows more, and never replaces it."""
    finding = as_finding(swarm, claim)
    alike = (f for f in swarm.findings_in(finding.path) if f.line == finding.line and not f.recheck)
    finding = next((f for f in alike if _are_alike(swarm, f, finding)), finding)
    if not any(r.finder == finder for r in swarm.ledger.find(Result, finding_id=finding.id)):
        result = Result(agent_id=None, finding_id=finding.id, finder=finder, payload=claim.payload)
        swarm.ledger.save(finding, result)
        seat_verifiers(swarm, finding)


def gravest_first(claims: list[Claim]) -> list[Claim]:
    """So that no verifier is spent on a claim that the next one replaces."""
    return sorted(claims, key=lambda claim: severity_rank(severity_in(claim.payload)))


def listed(findings: Iterable[Finding], limit: int) -> str:
    """For another agent: the gravest first, and word of any that are left off."""
    ordered = sorted(findings, key=lambda f: (not f.stands, severity_rank(f.severity), f.number))
    lines = []
    for finding in ordered[:limit]:
        place = finding.path and f"{finding.path}:{finding.line}"
        verdict = finding.verification if finding.panel else ""
        cause = finding.group and f"cause: {finding.group}"
        facts = ", ".join(filter(None, [place, finding.severity, finding.tier, verdict, cause]))
        lines.append(f"- {finding.title}" + (f" ({facts})" if facts else ""))
    if len(ordered) > limit:
        lines.append(f"[This list is cut: {len(ordered) - limit:,} more, none of them graver.]")
    return "\n".join(lines)


def as_finding(swarm: Swarm, claim: Claim) -> Finding:
    brief, payload = swarm.brief, claim.payload
    finding = Finding(
        key=_digest(payload),
        title=claim.title,
        kind=str(payload.get(brief.result.kind, "")).strip(),
        payload=payload,
        panel=swarm.options.verify_votes if brief.verify and swarm.options.verify else 0,
    )
    finding.take_from_claim(brief.result, swarm.workspace)
    if claim.place:
        finding.move_to(claim.place, payload["line"], swarm.workspace)
        # With no kind, only their words can tell two claims on one line apart.
        finding.key = _digest([finding.path, finding.line, (finding.kind or finding.title).lower()])
    return finding


def _repeated(swarm: Swarm, worker: Agent, new: Finding) -> Finding | None:
    """The finding that this one only says again, if there is one."""
    here = swarm.findings_in(new.path) if new.path else []
    if same := swarm.ledger.find(Finding, key=new.key):
        return same[0]
    for known in here:
        is_quoted = new.quote_start <= known.line <= new.quote_end
        # A no to another kind or line is not a no to this one.
        if known.recheck or not known.stands or not is_quoted or not _are_alike(swarm, known, new):
            continue
        # Two workers may differ over the line or the kind. One who names both means two.
        finders = {result.agent_id for result in swarm.ledger.find(Result, finding_id=known.id)}
        lines = swarm.workspace.lines(new.path)[
            min(known.line, new.line) - 1 : max(known.line, new.line)
        ]
        if worker.id not in finders and is_one_statement(lines, new.path):
            return known
    return None


def _are_alike(swarm: Swarm, one: Finding, other: Finding) -> bool:
    kinds = one.kind.lower(), other.kind.lower()
    if all(kinds):
        return kinds[0] == kinds[1] or swarm.inputs.are_related(*kinds)
    return one.title.lower() == other.title.lower()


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

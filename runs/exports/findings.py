"""Findings as the outputs give them."""

from django.db.models import QuerySet

from runs.catalog.briefs import severity_rank
from runs.llm.messages import Json
from runs.models import Finding, Run, Verdict
from runs.swarm.records import Verification


def standing(run: Run) -> list[Json]:
    """The findings that were not refuted, most severe first."""
    return _described(run.findings.exclude(verification=Verification.REFUTED))


def rejected(run: Run) -> list[Json]:
    refuted = _described(run.findings.filter(verification=Verification.REFUTED))
    invalid = [
        {**result.payload, "found_by": [result.finder], "reason": result.rejection}
        for result in run.results.exclude(rejection="")
    ]
    return [
        *(
            {**item, "rejected": "refuted", "reason": item["verdict"]["reasoning"]}
            for item in refuted
        ),
        *({**item, "rejected": "invalid"} for item in invalid),
    ]


def _described(findings: QuerySet[Finding]) -> list[Json]:
    loaded = findings.select_related("case").prefetch_related("results", "verdicts")
    ordered = sorted(loaded, key=lambda f: (severity_rank(f.severity), f.path, f.line, f.number))
    return [_describe(finding) for finding in ordered]


def _describe(finding: Finding) -> Json:
    assert finding.case
    results, verdicts = finding.results.all(), finding.verdicts.all()
    is_real = finding.verification == Verification.CONFIRMED
    is_decided = finding.verification != Verification.UNVERIFIED
    deciding = next((v for v in verdicts if is_decided and v.is_real == is_real), None)
    severities = {"severity": finding.severity, "finder_severity": finding.payload.get("severity")}
    return {
        "title": finding.title,
        **finding.payload,
        **(severities if finding.severity else {}),
        "verification": finding.verification,
        "verdict": _verdict(deciding) if deciding else None,
        "votes": [_verdict(verdict) for verdict in verdicts],
        "found_by": list({r.agent_id or r.id: r.finder for r in results}.values()),
        "passes": len({result.pass_number for result in results}),
        "fingerprint": finding.case.fingerprint,
    }


def _verdict(verdict: Verdict) -> Json:
    return {
        "is_real": verdict.is_real,
        "confidence": verdict.confidence,
        "adjusted_severity": verdict.severity or None,
        "reasoning": verdict.reasoning,
    }

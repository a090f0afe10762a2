"""Findings as the outputs give them, with their triage, and with leaked secrets masked."""

from collections.abc import Collection

from django.db.models import Prefetch, QuerySet

from runs.engine.catalog.briefs import ResultShape, severity_rank
from runs.engine.code.spans import Span, by_path
from runs.engine.llm.messages import Json
from runs.engine.swarm.records import Resolution, Verification
from runs.models import Finding, Result, Run, Sighting, Verdict
from runs.models.cases import closed_for
from runs.models.findings import OVERRULED, UNDECIDED
from runs.reporting.masking import Mask


def standing(run: Run, mask: Mask | None = None) -> list[Json]:
    """The findings that were not refuted, most severe first."""
    return described(run, run.findings.standing(), mask)


def actionable(run: Run) -> list[Json]:
    """What neither a verifier nor a person has taken off the list.

    A flaw whose code has changed is among them until it is known to be fixed.
    """
    unproven = run.findings.filter(resolution=Resolution.CHANGED)
    closed = run.source.cases.filter(closed_for(run))
    return described(run, (run.findings.standing() | unproven).exclude(case__in=closed))


def failing(run: Run) -> list[Json]:
    """What meets --fail-on."""
    if not (threshold := run.options.fail_on):
        return []
    return [
        item
        for item in actionable(run)
        if severity_rank(item.get("severity", "")) <= severity_rank(threshold)
        and not item["in_baseline"]
    ]


def rejected(run: Run) -> list[Json]:
    mask, fields = Mask(run), run.brief.result.properties

    def with_reason(item: Json, reason: str | None) -> Json:
        own = {free_name("reason", ["reason"], fields): item["reason"]} if "reason" in item else {}
        return {**item, **own, "reason": reason}

    refuted = described(run, run.findings.refuted(), mask)
    invalid = [
        with_reason({**result.payload, "found_by": [result.finder]}, result.rejection)
        for result in run.results.exclude(rejection="")
    ]
    set_aside = [result.model_dump() for result in run.scope.imported.set_aside]
    return [
        *(
            with_reason({**item, "rejected": "refuted"}, (item["verdict"] or {}).get("reasoning"))
            for item in refuted
        ),
        *({**item, "rejected": "invalid"} for item in mask(invalid)),
        *({**item, "rejected": "set_aside"} for item in mask(set_aside)),
    ]


def free_name(field: str, ours: Collection[str], fields: Collection[str]) -> str:
    """A brief's field gives way to one of ours that has its name."""
    name = field
    while name in ours or (name != field and name in fields):
        name = f"result_{name}"
    return name


def shown_verification(item: Json) -> str:
    """For a standing finding."""
    if item["verification"] == Verification.REFUTED:
        return OVERRULED
    is_unverified = item["verification"] == Verification.UNVERIFIED
    cannot_tell = is_unverified and any(vote["undecided"] for vote in item["votes"])
    return UNDECIDED if cannot_tell else str(item["verification"])


def described(run: Run, findings: QuerySet[Finding], mask: Mask | None = None) -> list[Json]:
    # Into lists, which is much quicker than a queryset for each finding.
    loaded = findings.select_related("case__assignee").prefetch_related(
        Prefetch("results", Result.objects.defer("payload"), to_attr="loaded_results"),
        Prefetch("verdicts", Verdict.objects.filter(is_stale=False), to_attr="loaded_votes"),
    )
    sightings = {s.finding_id: s for s in run.sightings.filter(finding__in=findings.values("pk"))}
    changed = by_path(Span(*span) for span in run.scope.changed) if run.options.diff else None
    items, mask = [], mask or Mask(run)
    for finding in sorted(loaded, key=_most_severe_first):
        items.append(mask(_describe(finding, sightings[finding.pk], run.brief.result), finding))
        if changed is not None:
            items[-1]["on_changed_lines"] = any(
                span.start <= finding.quote_end and finding.quote_start <= span.end
                for span in changed.get(finding.path, ())
            )
    return items


def _most_severe_first(finding: Finding) -> tuple[int, str, int, int]:
    return severity_rank(finding.shown_severity), finding.path, finding.line, finding.number


def _describe(finding: Finding, sighting: Sighting, shape: ResultShape) -> Json:
    case = finding.case
    assert case
    results, verdicts = vars(finding)["loaded_results"], vars(finding)["loaded_votes"]
    is_real = finding.verification == Verification.CONFIRMED
    is_decided = finding.verification != Verification.UNVERIFIED
    agreeing = (v for v in verdicts if v.is_decided and v.is_real == is_real)
    deciding = next(agreeing, None) if is_decided else None
    severities = {
        "severity": finding.shown_severity,
        "finder_severity": finding.payload.get("severity"),
    }
    governing = {shape.tier: finding.tier, shape.trace: finding.trace}
    return {
        "title": finding.title,
        **{name: value for name, value in finding.payload.items() if name not in governing},
        **{name: value for name, value in governing.items() if name and value},
        **(severities if finding.shown_severity else {}),
        "verification": finding.verification,
        "verdict": _verdict(deciding) if deciding else None,
        "votes": [_verdict(verdict) for verdict in verdicts],
        "found_by": list({r.agent_id or r.id: r.finder for r in results}.values()),
        "passes": len({result.pass_number for result in results}),
        "fingerprint": case.fingerprint,
        "change": sighting.change,
        "carried": finding.carried or sighting.is_shared,
        "in_baseline": sighting.in_baseline,
        "triage": {
            "case": case.pk,
            "version": case.version,
            "state": case.state,
            "reason": case.reason,
            "assignee": case.assignee and case.assignee.username,
        },
    }


def _verdict(verdict: Verdict) -> Json:
    return {
        "is_real": verdict.is_real,
        "undecided": not verdict.is_decided,
        "confidence": verdict.confidence,
        "adjusted_severity": verdict.severity or None,
        "reasoning": verdict.reasoning,
    }

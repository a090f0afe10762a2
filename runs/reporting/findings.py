"""Findings as the outputs give them, with their triage, and with leaked secrets masked."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db import connection
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Coalesce, Collate, NullIf

from runs.engine.catalog.briefs import SEVERITIES, ResultShape, severity_rank
from runs.engine.code.spans import Span, by_path
from runs.engine.llm.messages import Json
from runs.engine.swarm.records import Resolution, Verification
from runs.models import Finding, Result, Run, Verdict
from runs.models.cases import closed_for
from runs.models.findings import OVERRULED, UNDECIDED, FindingQuerySet, is_refuted
from runs.reporting.columns import as_text
from runs.reporting.masking import Mask, Quoted

# A person's override wins.
SEVERITY = Coalesce(NullIf("case__severity", Value("")), "severity", output_field=TextField())
RANK = Case(
    *(When(severity_shown=word, then=severity_rank(word)) for word in SEVERITIES),
    default=severity_rank(""),
)
COLUMNS = (
    *("title", "path", "quote_start", "quote", "payload", "severity_shown", "tier", "trace"),
    *("verification", "carried", "case_id", "case__fingerprint"),
    *("case__version", "case__state", "case__reason", "case__assignee__username"),
)
IS_DOUBTED = Exists(
    Verdict.objects.filter(finding=OuterRef("pk"), is_stale=False, is_decided=False)
)
VOTE = ("is_real", "is_decided", "confidence", "severity", "reasoning")


def in_order(findings: QuerySet[Finding]) -> QuerySet[Finding]:
    """Most severe first, with `severity_shown`. Paths sort by code point on either database."""
    path = Collate("path", "C" if connection.vendor == "postgresql" else "BINARY")
    ranked = findings.annotate(severity_shown=SEVERITY)
    return ranked.order_by(RANK, path, "line", "number", "case_id")


def claimed(run: Run) -> FindingQuerySet:
    """`run.findings.claimed()` as a join, which is twice as quick where many are shared."""
    is_reported = Q(run=run) | Q(sightings__is_shared=True)
    return Finding.objects.filter(is_reported, sightings__run=run).claimed()


def standing(run: Run, mask: Mask | None = None) -> list[Json]:
    """The findings that were not refuted, most severe first."""
    return described(run, claimed(run).standing(), mask)


def actionable(run: Run) -> QuerySet[Finding]:
    """What neither a verifier nor a person has taken off the list.

    A flaw whose code has changed is among them until it is known to be fixed.
    """
    is_listed = Q(resolution="") & ~is_refuted() | Q(resolution=Resolution.CHANGED)
    return run.findings.filter(is_listed).exclude(case__in=run.source.cases.filter(closed_for(run)))


def failing(run: Run) -> list[Json]:
    """What meets --fail-on."""
    if not (threshold := run.options.fail_on):
        return []
    rank, known = severity_rank(threshold), run.sightings.filter(in_baseline=True).values("case")
    news = actionable(run).exclude(case__in=known).alias(shown=SEVERITY)
    items = described(run, news.exclude(shown__in=SEVERITIES[rank + 1 :]))
    return [item for item in items if severity_rank(item.get("severity", "")) <= rank]


def rejected(run: Run, mask: Mask | None = None) -> list[Json]:
    mask, fields = mask or Mask(run), run.brief.result.properties

    def with_reason(item: Json, reason: str | None) -> Json:
        own = {free_name("reason", ["reason"], fields): item["reason"]} if "reason" in item else {}
        return {**item, **own, "reason": reason}

    refuted = described(run, claimed(run).refuted(), mask)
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
    return verification_word(item["verification"], any(v["undecided"] for v in item["votes"]))


def verification_word(verification: str, is_doubted: bool) -> str:
    """For a standing finding. It is doubted if a verifier could not tell."""
    if verification == Verification.REFUTED:
        return OVERRULED
    return UNDECIDED if is_doubted and verification == Verification.UNVERIFIED else verification


def described(run: Run, findings: QuerySet[Finding], mask: Mask | None = None) -> list[Json]:
    """Most severe first. Plain rows are loaded, which is many times quicker than models."""
    rows = list(in_order(findings).values(*COLUMNS, key_text=as_text("pk")))
    chosen = findings.order_by().values("pk")
    results = _by_finding(
        Result.objects.filter(finding__in=chosen),
        *(Coalesce(as_text("agent"), as_text("pk")), "finder", "pass_number"),
    )
    votes = _by_finding(Verdict.objects.filter(finding__in=chosen, is_stale=False), *VOTE)
    seen = run.sightings.filter(case__in=findings.order_by().values("case"))
    sightings = {
        row[0]: row[1:] for row in seen.values_list("case", "change", "is_shared", "in_baseline")
    }
    changed = by_path(Span(*span) for span in run.scope.changed) if run.options.diff else None
    items, mask, shape = [], mask or Mask(run), run.brief.result
    for row in rows:
        key, quoted = row["key_text"], Quoted(row["path"], row["quote_start"], row["quote"])
        item = _describe(row, results[key], votes[key], sightings[row["case_id"]], shape)
        items.append(mask(item, quoted))
        if changed is not None:
            lines = quoted.quoted_lines
            items[-1]["on_changed_lines"] = any(
                span.start <= lines[-1] and lines[0] <= span.end
                for span in changed.get(quoted.path, ())
            )
    return items


def _by_finding(rows: QuerySet[Any], *columns: Any) -> dict[str, list[Any]]:
    grouped = defaultdict(list)
    for finding, *values in rows.values_list(as_text("finding"), *columns):
        grouped[finding].append(values)
    return grouped


def _describe(
    finding: Json, results: list[Any], verdicts: list[Any], sighting: Any, shape: ResultShape
) -> Json:
    payload, severity = finding["payload"], finding["severity_shown"]
    change, is_shared, in_baseline = sighting
    votes = [_vote(*verdict) for verdict in verdicts]
    is_real = finding["verification"] == Verification.CONFIRMED
    is_decided = finding["verification"] != Verification.UNVERIFIED
    agreeing = (vote for vote in votes if not vote["undecided"] and vote["is_real"] == is_real)
    severities = {"severity": severity, "finder_severity": payload.get("severity")}
    governing = {shape.tier: finding["tier"], shape.trace: finding["trace"]}
    return {
        "title": finding["title"],
        **{name: value for name, value in payload.items() if name not in governing},
        **{name: value for name, value in governing.items() if name and value},
        **(severities if severity else {}),
        "verification": finding["verification"],
        "verdict": next(agreeing, None) if is_decided else None,
        "votes": votes,
        "found_by": list({agent: finder for agent, finder, _ in results}.values()),
        "passes": len({number for _, _, number in results}),
        "fingerprint": finding["case__fingerprint"],
        "change": change,
        "carried": finding["carried"] or is_shared,
        "in_baseline": in_baseline,
        "triage": {
            "case": finding["case_id"],
            "version": finding["case__version"],
            "state": finding["case__state"],
            "reason": finding["case__reason"],
            "assignee": finding["case__assignee__username"],
        },
    }


def _vote(is_real: bool, is_decided: bool, confidence: float, severity: str, why: str) -> Json:
    return {
        "is_real": is_real,
        "undecided": not is_decided,
        "confidence": confidence,
        "adjusted_severity": severity or None,
        "reasoning": why,
    }

"""One case beside the list: the code, the claim, the verdicts and the history."""

from typing import Any
from urllib.parse import quote

from runs.cases.fixes import has_passed_recheck
from runs.engine.swarm.traces import TraceStep
from runs.models import Finding, Sighting
from runs.reporting.findings import described
from runs.reporting.highlight import numbered
from runs.reporting.report import HEADLINE_FIELDS, describe
from runs.sources.snapshots import load_workspace

LINES_AROUND = 7

LINES_AROUND_A_STEP = 2
MAX_PLACES_SHOWN = 30


def case_detail(sighting: Sighting) -> dict[str, Any]:
    case, finding = sighting.case, sighting.finding
    runs = case.source.runs.swarms().mainline().prepared().filter(name=case.brief)
    context = {
        "sighting": sighting,
        "case": case,
        "finding": finding,
        "fixes": [(run, has_passed_recheck(run)) for run in case.fixes.all()],
        "can_recheck": bool(
            case.claim and case.landmark and case.claim["severity"] and runs.exists()
        ),
    }
    if not finding:
        return context
    run = finding.run
    [item] = described(run, run.findings.filter(pk=finding.pk))
    shape = run.brief.result
    is_in_code = HEADLINE_FIELDS if finding.path else ("title", "severity")
    is_placed = (*is_in_code, shape.tier, shape.trace)
    sharing = run.findings.standing().filter(group=finding.group).exclude(group="")
    return context | {
        "claim": [
            (name, value)
            for name in run.brief.result.properties
            if name not in is_placed and (value := finding.payload.get(name)) not in (None, "", [])
        ],
        "item": item,
        "trace": _trace(finding),
        "same_cause": sharing.exclude(pk=finding.pk).order_by("path", "line")[:MAX_PLACES_SHOWN],
        "as_markdown": "\n\n".join(describe(item, run)),
        "lines": _excerpt(finding) if finding.line else [],
        "host_url": _host_url(finding),
    }


def _excerpt(finding: Finding) -> list[Any]:
    lines = load_workspace(finding.run.snapshot, [finding.path]).lines(finding.path)
    first = max(1, finding.quote_start - LINES_AROUND)
    last = finding.quote_end + LINES_AROUND
    return numbered(lines[first - 1 : last], finding.path, first)


def _trace(finding: Finding) -> list[tuple[TraceStep, list[Any]]]:
    steps = [TraceStep.model_validate(step) for step in finding.trace]
    workspace = load_workspace(finding.run.snapshot, [step.file for step in steps])
    shown = []
    for step in steps:
        first = max(1, step.line - LINES_AROUND_A_STEP)
        lines = workspace.lines(step.file)[first - 1 : step.span.end + LINES_AROUND_A_STEP]
        shown.append((step, numbered(lines, step.file, first)))
    return shown


def _host_url(finding: Finding) -> str:
    source, commit = finding.run.source, finding.run.commit
    if not (source.web_url and commit and finding.path):
        return ""
    view = "src" if "//bitbucket." in source.web_url else "blob"
    anchor = "lines-" if view == "src" else "L"
    path = quote(source.prefix + finding.path)
    return f"{source.web_url}/{view}/{commit}/{path}#{anchor}{finding.line}"

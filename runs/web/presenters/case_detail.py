"""One case beside the list: the code, the claim, the verdicts and the history."""

from typing import Any

from django.db.models import QuerySet

from runs.cases.fixes import has_passed_recheck
from runs.cases.owners import suggested_owners
from runs.engine.swarm.traces import TraceStep
from runs.models import Case, CaseLog, Finding, Run, Sighting
from runs.reporting.entries import HEADLINE_FIELDS
from runs.reporting.findings import described
from runs.reporting.links import Links
from runs.reporting.masking import Mask
from runs.reporting.report import as_markdown
from runs.web.presenters.due import due_dates
from runs.web.presenters.publications import offers_of_case
from runs.web.presenters.reveal import Reveal, ShownFiles

LINES_AROUND = 7

LINES_AROUND_A_STEP = 2
MAX_PLACES_SHOWN = 30
UNSET = {"severity": "as reported", "assignee": "nobody"}


def case_detail(sighting: Sighting, reveal: Reveal) -> dict[str, Any]:
    case, finding = sighting.case, sighting.finding
    mask = Mask(run_to_mask_by(sighting)).about(finding)
    context = {
        "mask": mask,
        "history": [(entry, _changes(entry, mask)) for entry in case.log.all()],
        "reveal": reveal,
        "sighting": sighting,
        "case": case,
        "finding": finding,
        "due": due_dates(Case.objects.filter(pk=case.pk)).get(case.pk),
        "owners": suggested_owners(case.source, sighting.path),
        "fixes": [(run, has_passed_recheck(run)) for run in case.fixes.all()],
        "offers": offers_of_case(case),
        "can_recheck": bool(
            case.claim and case.landmark and case.claim["severity"] and _runs_of(case).exists()
        ),
    }
    if not finding:
        return context
    run = sighting.reporting_run
    assert run
    [item] = described(run, Finding.objects.filter(pk=finding.pk))
    shape = run.brief.result
    is_in_code = HEADLINE_FIELDS if finding.path else ("title", "severity")
    is_placed = (*is_in_code, shape.tier, shape.trace)
    sharing = run.findings.standing().filter(group=finding.group)
    sharing = sharing if finding.group else sharing.none()
    steps = [TraceStep.model_validate(step) for step in finding.trace]
    files = ShownFiles(run, [finding.path, *(step.file for step in steps)], reveal)
    return context | {
        "claim": [
            (name, _readable(mask(value)))
            for name in run.brief.result.properties
            if name not in is_placed and (value := finding.payload.get(name)) not in (None, "", [])
        ],
        "item": item,
        "run": run,
        "old_code": _old_code(finding),
        "trace": [(step, _around(step, files)) for step in steps],
        "same_cause": sharing.exclude(pk=finding.pk).order_by("path", "line")[:MAX_PLACES_SHOWN],
        "as_markdown": as_markdown(item, run),
        "lines": _excerpt(finding, files) if finding.line else [],
        "host_url": Links(run, None).to_code(finding.path, finding.line),
    }


def run_to_mask_by(sighting: Sighting) -> Run | None:
    finding = sighting.finding
    return finding.run if finding else sighting.run or _runs_of(sighting.case).first()


def _runs_of(case: Case) -> QuerySet[Run]:
    return case.source.runs.swarms().mainline().prepared().filter(name=case.brief)


def _changes(entry: CaseLog, mask: Mask) -> list[str]:
    def shown(name: str, value: str) -> str:
        if name == "state":
            return Case.State(value).label
        return str(mask(value)) or UNSET.get(name, "none")

    return [
        f"{name.capitalize()}: {shown(name, before)} → {shown(name, after)}"
        for name, (before, after) in entry.changes.items()
    ]


def _readable(value: Any) -> str | list[str]:
    """A brief's field may hold any JSON. The outermost list stays one, to be bulleted."""
    return [_in_words(part) for part in value] if isinstance(value, list) else _in_words(value)


def _in_words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    if isinstance(value, dict):
        return "; ".join(f"{key.replace('_', ' ')}: {_in_words(v)}" for key, v in value.items())
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "none" if value is None else str(value)


def _old_code(finding: Finding) -> str:
    """Release 1.0.0 kept it with its secrets, which only the run that had that code can find."""
    if not finding.recheck:
        return ""
    earlier = Finding.objects.claimed().filter(case=finding.case_id, run__lt=finding.run_id)
    last = earlier.order_by("run_id").last() or finding
    return str(Mask(last.run)(finding.recheck["old_code"], last))


def _excerpt(finding: Finding, files: ShownFiles) -> list[Any]:
    first, last = finding.quote_start - LINES_AROUND, finding.quote_end + LINES_AROUND
    return files.listing(finding.path, first, last)


def _around(step: TraceStep, files: ShownFiles) -> list[Any]:
    first, last = step.line - LINES_AROUND_A_STEP, step.span.end + LINES_AROUND_A_STEP
    return files.listing(step.file, first, last)

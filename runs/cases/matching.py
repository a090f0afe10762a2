"""Ties a run's findings to the source's cases, and says what changed since the previous run."""

import json
from collections.abc import Sequence
from hashlib import sha256
from uuid import UUID

from django.db.models import QuerySet

from runs.cases import triage
from runs.engine.code.fingerprints import LineFinder, LineFingerprint, Location
from runs.engine.code.spans import subtract
from runs.engine.swarm.records import COVERED
from runs.models import Case, Finding, Run, Sighting
from runs.models.findings import is_refuted
from runs.sources.snapshots import load_workspace

Change = Sighting.Change
Marked = tuple[Finding, LineFingerprint | None]
VANISHED = (Change.FIXED, Change.NOT_SEEN)


def locate(run: Run, finder: LineFinder) -> list[Sighting]:
    """Where the source's cases stand in a new run's snapshot, not yet saved."""
    cases = (
        run.source.cases.filter(brief=run.name).order_by("pk").values_list("pk", "landmark", "kind")
    )
    wanted = {pk: (LineFingerprint(*mark), kind) for pk, mark, kind in cases if mark}
    located = finder.locate(wanted)
    sightings = []
    for pk, (mark, _) in wanted.items():
        path, line = located.places.get(pk, (mark.path, 0))
        is_gone = not line and pk not in located.lost
        sightings.append(Sighting(run=run, case_id=pk, path=path, line=line, is_gone=is_gone))
    return sightings


def attach(run_id: int, finding_ids: Sequence[UUID]) -> None:
    """Give each of these findings a case, unless it has one. Call it in a transaction.

    Calls wait for that transaction, so new findings share their queries.
    """
    findings = list(Finding.objects.filter(pk__in=finding_ids, case=None))
    if not findings:
        return
    run = Run.objects.select_related("snapshot", "source").get(pk=run_id)
    # Two runs of one source must not mint the same case.
    run.source.lock()
    paths = {finding.path for finding in findings}
    finder = LineFinder(load_workspace(run.snapshot, paths))
    unreported = run.sightings.filter(change__in=("", *VANISHED), path__in=paths)
    awaiting = list(unreported.select_related("case"))
    strangers = []
    for finding in findings:
        mark = finder.fingerprint(Location(finding.path, finding.line)) if finding.path else None
        if mark and (sighting := _nearest(awaiting, finding, finder, mark)):
            awaiting.remove(sighting)
            sighting.change = _change_of(run, sighting)
            _report(sighting, finding).save()
            # A branch under review says nothing about the source itself.
            if not run.options.diff:
                Case.objects.filter(pk=sighting.case_id).update(title=finding.title, landmark=mark)
        else:
            strangers.append((finding, mark))
    _open_cases(run, strangers)
    Finding.objects.bulk_update(findings, ["case"], batch_size=200)


def settle(run: Run) -> None:
    """Called in the transaction in which a run stops."""
    if not run.options.diff:
        run.source.lock()
        _account_for_the_unreported(run)
        back = run.findings.standing().values("case")
        for case in Case.objects.select_for_update().filter(pk__in=back, state=Case.State.FIXED):
            triage.apply(case, {"state": Case.State.OPEN}, comment=f"Run {run.pk} found it again.")


def _nearest(
    awaiting: list[Sighting], finding: Finding, finder: LineFinder, mark: LineFingerprint
) -> Sighting | None:
    """The known case at the finding's line, or else within its quote: models differ on the line."""
    near = [
        sighting
        for sighting in awaiting
        if sighting.path == finding.path
        and finding.quote_start <= sighting.line <= finding.quote_end
        and sighting.case.kind == _kind(finding)
    ]
    for sighting in sorted(near, key=lambda sighting: abs(sighting.line - finding.line)):
        there = finder.fingerprint(Location(sighting.path, sighting.line))
        if sighting.line == finding.line or there.checksum != mark.checksum:
            return sighting
    return None


def _open_cases(run: Run, strangers: list[Marked], salt: int = 0) -> None:
    """A case for each: a new one, unless a run that overlaps this one has just made it."""
    if not strangers:
        return
    fingerprints = [_fingerprint(finding, mark, salt) for finding, mark in strangers]
    same = Case.objects.filter(source=run.source_id, brief=run.name, fingerprint__in=fingerprints)
    known = {case.fingerprint: case for case in same}
    # One that this run has placed elsewhere is another defect that once stood here.
    taken = set(same.filter(sightings__run=run).values_list("fingerprint", flat=True))
    new, sighted, displaced = [], [], []
    for (finding, mark), fingerprint in zip(strangers, fingerprints, strict=True):
        if fingerprint in taken:
            displaced.append((finding, mark))
            continue
        taken.add(fingerprint)
        sighting = Sighting(run=run, change=Change.NEW)
        if fingerprint in known:
            sighting.case = known[fingerprint]
            sighting.change = _change_of(run, sighting)
        else:
            sighting.case = Case(source_id=run.source_id, brief=run.name, fingerprint=fingerprint)
            sighting.case.title, sighting.case.kind = finding.title, _kind(finding)
            sighting.case.landmark = mark
            new.append(sighting.case)
        sighted.append((sighting, finding))
    Case.objects.bulk_create(new)
    Sighting.objects.bulk_create(_report(*pair) for pair in sighted)
    _open_cases(run, displaced, salt + 1)


def _fingerprint(finding: Finding, mark: LineFingerprint | None, salt: int) -> str:
    """It comes from the place, so that a run in an empty home mints the same one."""
    identity = [mark.path, mark.checksum, mark.twin, _kind(finding)] if mark else [finding.key]
    return sha256(json.dumps([*identity, salt]).encode()).hexdigest()[:32]


def _report(sighting: Sighting, finding: Finding) -> Sighting:
    finding.case = sighting.case
    sighting.finding, sighting.path, sighting.line = finding, finding.path, finding.line
    sighting.is_gone = False
    return sighting


def _kind(finding: Finding) -> str:
    return finding.kind.lower()


def _change_of(run: Run, sighting: Sighting) -> str:
    case = sighting.case
    earlier = case.sightings.filter(run_id__lt=run.pk, run__frozen_options__diff="")
    last = earlier.exclude(change="").order_by("run_id").last()
    if case.state == Case.State.FIXED or (last and last.change == Change.FIXED):
        return Change.REGRESSED
    was_seen = case.sightings.filter(run=run.previous_id).exclude(change="").exists()
    is_known = was_seen or sighting.in_baseline or case.state != Case.State.OPEN
    return Change.UNCHANGED if is_known else Change.NEW


def standing(run_id: int) -> QuerySet[Sighting]:
    sightings = Sighting.objects.filter(run_id=run_id)
    return sightings.exclude(change__in=("", Change.FIXED)).exclude(is_refuted("finding__"))


def _account_for_the_unreported(run: Run) -> None:
    """A model's silence closes nothing: the code must have been read again, and be gone."""
    if not run.previous_id:
        return
    last_findings = dict(standing(run.previous_id).values_list("case", "finding"))
    silent = run.sightings.filter(change__in=("", Change.NOT_SEEN)).select_related("case")
    missed = [sighting for sighting in silent if sighting.case_id in last_findings]
    read = [row.span for row in run.reads.filter(state__in=COVERED)] if missed else []
    in_scope = {span.path for span in run.scope.spans}
    unread = {*run.scope.left_out, *(span.path for span in subtract(run.scope.spans, read))}
    for sighting in missed:
        # A deleted file's code may have moved anywhere, so then all must have been read.
        is_listed = sighting.path in in_scope or sighting.path in unread
        was_read = sighting.path not in unread if is_listed else run.lines_read == run.lines_total
        sighting.change = Change.FIXED if sighting.is_gone and was_read else Change.NOT_SEEN
        sighting.finding_id = last_findings[sighting.case_id]
        if sighting.change == Change.FIXED and not sighting.case.is_dismissed:
            comment = f"Run {run.pk} read the code again, and the quoted line is gone."
            triage.apply(sighting.case, {"state": Case.State.FIXED}, comment=comment)
    Sighting.objects.bulk_update(missed, ["change", "finding"], batch_size=200)

"""Ties a run's findings to the source's cases."""

import json
from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256
from uuid import UUID

from django.db.models import OuterRef, Q

from runs.cases.claims import (
    LastClaim,
    Origin,
    have_alike_titles,
    is_live,
    is_same_flaw,
    outranks_scanner,
)
from runs.cases.history import mark_of, remember
from runs.cases.rechecks import is_rechecked_by, needs_proof
from runs.engine.catalog.briefs import severity_in, severity_rank
from runs.engine.code.fingerprints import LineFinder, LineFingerprint
from runs.engine.code.statements import feeds, is_kept_in, is_one_statement, similarity
from runs.engine.code.workspace import Workspace
from runs.engine.swarm.records import Resolution
from runs.models import Case, Finding, Run, Sighting
from runs.sources.secrets import load_view

Change = Sighting.Change
Marked = tuple[Finding, LineFingerprint | None]
# How alike a changed line and a reported one must be, and how near one that hands it a value.
LEAST_SIMILARITY = 0.5
MOST_LINES_APART = 5


def attach(run_id: int, finding_ids: Sequence[UUID]) -> None:
    """Give each of these findings a case, unless it has one. Call it in a transaction.

    Calls wait for that transaction, so new findings share their queries.
    """
    unsettled = Q(case=None) | Q(recheck__isnull=False)
    findings = list(Finding.objects.filter(unsettled, pk__in=finding_ids))
    if not findings:
        return
    run = Run.objects.select_related("snapshot", "source").get(pk=run_id)
    # Two runs of one source must not mint the same case.
    run.source.lock()
    paths = {finding.path for finding in findings}
    finder = LineFinder(load_view(run, paths))
    for finding in findings:
        if finding.recheck:
            _follow_recheck(run, finding)
    sightings = _match(run, [f for f in findings if not f.recheck and f.path], finder)
    for sighting in sightings:
        sighting.change = change_of(run, sighting)
        sighting.save()
    remember(run, sightings, finder)
    strangers = [finding for finding in findings if finding.case_id is None]
    Finding.objects.bulk_update([f for f in findings if f.case_id], ["case"], batch_size=200)
    _open_cases(run, [(finding, mark_of(finding, finder)) for finding in strangers])


def _follow_recheck(run: Run, finding: Finding) -> None:
    assert finding.recheck
    sighting = run.sightings.select_related("case").get(case=finding.recheck["case"])
    if finding.resolution == Resolution.MERGED:
        return
    if finding.resolution:
        finding.case, sighting.finding, sighting.change = sighting.case, finding, finding.resolution
    else:
        is_missed = finding.recheck["line_stands"] and not run.options.recheck
        change = change_of(run, sighting)
        is_quiet = is_missed and change != Change.REGRESSED
        _report(sighting, finding).change = Change.NOT_SEEN if is_quiet else change
    sighting.save()


def _match(run: Run, findings: list[Finding], finder: LineFinder) -> list[Sighting]:
    """Pair findings with known cases, the surest pairs first."""
    # An earlier release marked a case as not seen when its run was only paused.
    unreported = run.sightings.exclude(finding__run=run).filter(path__in={f.path for f in findings})
    shared = dict(unreported.filter(is_shared=True).values_list("pk", "finding__key"))
    by_key, by_line = {}, defaultdict(list)
    for sighting in unreported.select_related("case"):
        if sighting.is_shared:
            by_key[shared[sighting.pk]] = sighting
        elif line := sighting.line or sighting.likely_line:
            by_line[sighting.path, line].append(sighting)
    # The copy of a shared finding takes its place.
    matched = {s.pk: _report(s, f) for f in findings if (s := by_key.get(f.key))}
    pairs = [
        (doubt, finding.number, sighting.pk, finding, sighting)
        for finding in findings
        for line in _lines_near(finding)
        for sighting in by_line.get((finding.path, line), ())
        if (doubt := _doubt(run, sighting, finding, finder.workspace)) is not None
    ]
    for *_, finding, sighting in sorted(pairs, key=lambda pair: pair[:3]):
        if finding.case_id is None and sighting.pk not in matched:
            matched[sighting.pk] = _report(sighting, finding)
    return list(matched.values())


def _lines_near(finding: Finding) -> range:
    reach = MOST_LINES_APART + finding.quote.count("\n")
    return range(finding.line - reach, finding.line + reach + 1)


def _doubt(run: Run, sighting: Sighting, finding: Finding, workspace: Workspace) -> int | None:
    """How far this case is from surely being this finding, or None if it is not."""
    case, line = sighting.case, sighting.line or sighting.likely_line
    if sighting.line == finding.line:
        if is_same_flaw(case, finding):
            if _understates(run, case, finding):
                return None
            return 0 if case.kind == _kind(finding) else 1
        # Under a brief with no kinds, a line is all that names a result.
        return None if run.brief.result.kind or case.is_dismissed else 2
    if not is_same_flaw(case, finding):
        return None
    lines, claim = workspace.lines(finding.path), LastClaim.of(case)
    known, reported = lines[line - 1], lines[finding.line - 1]
    is_quoted = finding.quote_start <= line <= finding.quote_end
    is_fed = feeds(known, reported) if line < finding.line else feeds(reported, known)
    if not sighting.line:
        is_there = not case.is_dismissed and (line == finding.line or is_fed)
        return 4 if is_there and _is_edited(run, sighting, known, reported) else None
    # Models differ on which line of a statement they name. A line beside it may be another flaw.
    if not is_quoted or known.strip() == reported.strip():
        return None
    was_quoted = claim is not None and reported.strip() in map(str.strip, claim.quote.split("\n"))
    if case.is_dismissed:
        return 3 if was_quoted and have_alike_titles(case, finding) else None
    if is_one_statement(lines[min(line, finding.line) - 1 : max(line, finding.line)], finding.path):
        return 3
    # Were this finding refuted, its neighbour would go with it. A recheck keeps both in play.
    if is_live(case) and is_rechecked_by(run, case):
        return None
    return 3 if was_quoted or is_fed or (not claim and have_alike_titles(case, finding)) else None


def _understates(run: Run, case: Case, finding: Finding) -> bool:
    """A verdict on a milder claim does not settle a graver one. That is rechecked, then merged."""
    if not (run.options.verify and is_live(case) and is_rechecked_by(run, case)):
        return False
    if outranks_scanner(case, run):
        return False
    said = severity_rank(severity_in(finding.payload))
    earlier = (case.claim["severity"], severity_in(case.claim["payload"]))
    return all(severity_rank(severity) < said for severity in earlier)


def _is_edited(run: Run, sighting: Sighting, likely: str, reported: str) -> bool:
    """Whether a case's line has become these, so surely that no verifier need be asked."""
    case, claim = sighting.case, LastClaim.of(sighting.case)
    if not claim or similarity(claim.text, likely) < LEAST_SIMILARITY:
        return False
    if run.is_offline or not needs_proof(run.brief):
        return True
    # A lookalike that took the case would hide the old flaw, if no worker reports that.
    is_in_place = sighting.is_gone and case.landmark[0] == sighting.path
    return is_in_place and is_kept_in(claim.text, sighting.path, f"{likely} {reported}")


def _open_cases(run: Run, strangers: list[Marked], salt: int = 0) -> None:
    """A case for each: a new one, unless a run that overlaps this one has just made it."""
    if not strangers:
        return
    fingerprints = [_fingerprint(finding, mark, salt) for finding, mark in strangers]
    same = Case.objects.filter(source=run.source_id, brief=run.name, fingerprint__in=fingerprints)
    known = {case.fingerprint: case for case in same}
    # One that this run has placed elsewhere is another defect that once stood here.
    taken = set(same.filter(sightings__run=run).values_list("fingerprint", flat=True))
    new, sighted, displaced, origin = [], [], [], Origin.of(run)
    for (finding, mark), fingerprint in zip(strangers, fingerprints, strict=True):
        if fingerprint in taken:
            displaced.append((finding, mark))
            continue
        taken.add(fingerprint)
        sighting = Sighting(run=run, change=Change.NEW)
        if fingerprint in known:
            sighting.case = known[fingerprint]
            sighting.change = change_of(run, sighting)
        else:
            sighting.case = Case(source_id=run.source_id, brief=run.name, fingerprint=fingerprint)
            sighting.case.title, sighting.case.kind = finding.title, _kind(finding)
            sighting.case.landmark = mark
            sighting.case.claim = LastClaim.made_by(finding, origin).model_dump(mode="json")
            new.append(sighting.case)
        sighted.append((sighting, finding))
    Case.objects.bulk_create(new)
    Sighting.objects.bulk_create(_report(*pair) for pair in sighted)
    case = Sighting.objects.filter(finding=OuterRef("pk")).values("case")[:1]
    Finding.objects.filter(pk__in=[finding.pk for _, finding in sighted]).update(case=case)
    _open_cases(run, displaced, salt + 1)


def _fingerprint(finding: Finding, mark: LineFingerprint | None, salt: int) -> str:
    """It comes from the place, so that a run in an empty home mints the same one."""
    identity = [mark.path, mark.checksum, mark.twin, _kind(finding)] if mark else [finding.key]
    return sha256(json.dumps([*identity, salt]).encode()).hexdigest()[:32]


def _report(sighting: Sighting, finding: Finding) -> Sighting:
    finding.case = sighting.case
    sighting.finding, sighting.path, sighting.line = finding, finding.path, finding.line
    sighting.is_gone, sighting.likely_line, sighting.is_shared = False, 0, False
    return sighting


def _kind(finding: Finding) -> str:
    return finding.kind.lower()


def change_of(run: Run, sighting: Sighting) -> str:
    case = sighting.case
    if case.state == Case.State.FIXED:
        return Change.REGRESSED
    if sighting.in_baseline or case.state != Case.State.OPEN:
        return Change.UNCHANGED
    # What only a branch, or only static analysis, has reported is news to a model's run.
    least = Origin.STATIC_ANALYSIS if run.is_offline else Origin.MODEL
    return Change.UNCHANGED if case.claim and case.claim["origin"] >= least else Change.NEW

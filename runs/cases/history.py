"""What a run leaves on its cases. A run never undoes what a later one, or a person, has said."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from runs.cases import triage
from runs.cases.claims import LastClaim, Origin, is_live, is_same_flaw, outranks_scanner
from runs.engine.catalog.briefs import severity_rank
from runs.engine.code.fingerprints import LineFinder, LineFingerprint, Location
from runs.engine.code.statements import feeds
from runs.engine.swarm.records import Resolution, Verification
from runs.models import Case, Finding, Run, Sighting
from runs.models.cases import closed_for
from runs.models.findings import is_refuted
from runs.sources.snapshots import load_workspace

Change = Sighting.Change
AGREED = ("path", "line", "quote", "severity", "verification", "resolution")


def settle(run: Run) -> None:
    """Called in the transaction in which a run stops, which may be more than once."""
    run.source.lock()
    _merge_moved_cases(run)
    sightings = list(run.sightings.filter(finding__run=run).select_related("case", "finding"))
    moved = set(run.own_findings.filter(recheck__isnull=False).values_list("path", flat=True))
    remember(run, sightings, LineFinder(load_workspace(run.snapshot, moved)))
    if run.options.diff:
        return
    # With no change, the run has no word on the case, which is then listed as it was.
    outranked = [sighting.pk for sighting in sightings if outranks_scanner(sighting.case, run)]
    run.sightings.filter(pk__in=outranked).update(change="")
    latest = run.sightings.exclude(case__in=spoken_of_later(run))
    cases = Case.objects.select_for_update()
    for case in cases.filter(pk__in=latest.filter(change=Change.FIXED).values("case")):
        _close(case, run)
    back = latest.filter(finding__in=run.findings.standing()).values("case")
    for case in cases.filter(pk__in=back, state=Case.State.FIXED).exclude(closed_for(run)):
        state = Case.State.CONFIRMED if case.is_upheld else Case.State.OPEN
        triage.apply(case, {"state": state}, comment=f"Run {run.pk} found it again.")


def remember(run: Run, sightings: list[Sighting], finder: LineFinder) -> None:
    """Keep each finding's claim on its case, and its line too where `finder` has the file."""
    if not sightings:
        return
    origin, later, changed = Origin.of(run), set(spoken_of_later(run)), []
    merged = []
    for sighting in sightings:
        case, finding = sighting.case, sighting.finding
        if not finding or finding.resolution or case.pk in later:
            continue
        # A case's line and its claim go together, so a lesser origin changes neither.
        if (case.claim and case.claim["origin"] > origin) or outranks_scanner(case, run):
            continue
        before = (case.title, case.claim, case.landmark)
        if case.claim and case.claim["origin"] == Origin.BRANCH < origin:
            merged.append(case.pk)
        _keep_the_graver_severity(case, finding, origin)
        case.title = finding.title
        case.claim = LastClaim.made_by(finding, origin).model_dump(mode="json")
        if finding.path in finder.workspace and (mark := mark_of(finding, finder)):
            case.landmark = list(mark)
        if (case.title, case.claim, case.landmark) != before:
            changed.append(case)
    # An upsert, which is several times quicker than `bulk_update`.
    said = ["title", "claim", "landmark"]
    Case.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["id"], update_fields=said
    )
    # The time that a flaw spent on a branch does not count towards its due date.
    Case.objects.filter(pk__in=merged, closed_at=None).update(opened_at=timezone.now())


def mark_of(finding: Finding, finder: LineFinder) -> LineFingerprint | None:
    return finder.fingerprint(Location(finding.path, finding.line)) if finding.path else None


def spoken_of_later(run: Run) -> Iterable[int]:
    later = Run.objects.mainline().filter(source=run.source_id, pk__gt=run.pk)
    # A deleted run has no number left, but sightings are made in the order of their runs.
    is_newer = Exists(run.sightings.filter(case=OuterRef("case"), pk__lt=OuterRef("pk")))
    since = Sighting.objects.filter(Q(run__in=later) | Q(is_newer, run=None))
    return since.exclude(change="").values_list("case", flat=True)


def standing(run: Run) -> QuerySet[Sighting]:
    """The cases that are on this run's list."""
    return run.sightings.exclude(change__in=("", Change.FIXED)).exclude(is_refuted("finding__"))


def unlisted(run: Run) -> QuerySet[Sighting]:
    """The cases that it has something to say of, and that are not among its findings."""
    return run.sightings.exclude(change="").exclude(finding__in=run.findings.claimed())


def keep_last_sightings(run: Run) -> None:
    """Before a run is deleted, so that its last word on a case does not go with it."""
    if run.options.diff or not run.is_prepared:
        return
    last = run.sightings.exclude(change="").exclude(case__in=spoken_of_later(run))
    Sighting.objects.filter(run=None, case__in=last.values("case")).delete()
    # An earlier run that said the same can still show the code and the verdicts.
    earlier = Finding.objects.claimed().filter(run__in=Run.objects.mainline().filter(pk__lt=run.pk))
    alike = earlier.filter(case=OuterRef("case"), **{name: _said(name) for name in AGREED})
    newest = Subquery(alike.order_by("-run_id").values("pk")[:1])
    last.update(run=None, finding=newest, is_shared=False)


def _said(name: str) -> Subquery:
    return Subquery(Finding.objects.filter(pk=OuterRef(OuterRef("finding"))).values(name))


def _keep_the_graver_severity(case: Case, finding: Finding, origin: Origin) -> None:
    """A worker alone cannot talk a known flaw down. That takes a verifier, or a person."""
    is_unjudged = origin == Origin.MODEL and finding.verification == Verification.UNVERIFIED
    if not (is_unjudged and is_live(case) and case.claim["origin"] == origin):
        return
    if severity_rank(case.claim["severity"]) < severity_rank(finding.severity):
        finding.severity = case.claim["severity"]
        finding.save(update_fields=["severity"])


def _close(case: Case, run: Run) -> None:
    said = f"Run {run.pk} found it fixed"
    # A person may have reopened it since this run first said so.
    if case.state in Case.LIVE and not case.log.filter(comment__startswith=said).exists():
        verdicts = run.verdicts.filter(finding__case=case, is_real=False, is_decided=True)
        why = verdicts.values_list("reasoning", flat=True).first()
        comment = f"{said}: {why or 'its file was read again, and it is no longer reported.'}"
        triage.apply(case, {"state": Case.State.FIXED}, comment=comment)


def _merge_moved_cases(run: Run) -> None:
    """A recheck may find an old flaw where a worker reported it as new. That is one case."""
    findings = run.own_findings.select_related("case")
    claimed = findings.claimed()
    untouched = Q(sightings__change=Change.NEW, case__log=None, case__fixes=None)
    untouched &= Q(case__publications=None)
    reported = defaultdict(list)
    ended_in_place = findings.filter(resolution=Resolution.FIXED, recheck__line_stands=True)
    rechecked = list(claimed.filter(recheck__isnull=False) | ended_in_place)
    standing = set(findings.standing().values_list("pk", flat=True)) if rechecked else set()
    for finding in claimed.filter(untouched, recheck__isnull=True) if rechecked else ():
        reported[finding.path].append(finding)
    for old in rechecked:
        # A refuted claim is one with another only on the very same line.
        near = (f for f in reported[old.path] if f.line == old.line or {f.pk, old.pk} <= standing)
        new = next((each for each in near if _repeats(each, old)), None)
        if new and (minted := new.case) and minted.sightings.count() == 1:
            reported[old.path].remove(new)
            kept, merged = sorted([new, old], key=lambda f: _weight(f, f.pk in standing))
            Finding.objects.filter(pk=new.pk).update(case=old.case)
            Finding.objects.filter(pk=merged.pk).update(resolution=Resolution.MERGED, panel=0)
            sighting = run.sightings.filter(case=old.case)
            sighting.update(finding=kept, line=kept.line)
            if not kept.resolution:
                unseen = sighting.filter(change__in=(Change.NOT_SEEN, Change.FIXED))
                unseen.update(change=Change.UNCHANGED)
            minted.delete()


def _repeats(new: Finding, old: Finding) -> bool:
    if not old.case or old.case.is_dismissed or not is_same_flaw(old.case, new):
        return False
    if not new.quote_start <= old.line <= new.quote_end:
        return False
    lines = new.quote.split("\n")
    first, last = (lines[line - new.quote_start] for line in sorted([old.line, new.line]))
    return old.line == new.line or feeds(first, last)


def _weight(finding: Finding, stands: bool) -> tuple[bool, int, bool]:
    is_confirmed = finding.verification == Verification.CONFIRMED
    return not stands, severity_rank(finding.severity), not is_confirmed

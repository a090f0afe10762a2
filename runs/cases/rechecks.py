"""The earlier claims that a run must answer for, though none of its workers reported them."""

from collections.abc import Iterable, Iterator
from uuid import uuid4

from django.db.models import Q

from runs.cases.claims import LastClaim, Origin, is_live
from runs.engine.agent.records import Record
from runs.engine.catalog.briefs import Brief
from runs.engine.code.file_kinds import EMPTY, LOCK_FILE, TEST, VENDORED
from runs.engine.code.index.graph import CodeIndex
from runs.engine.code.scope import EXCLUDED, NEVER_SENT, NOT_INCLUDED, OVER_MAX_FILES, narrow
from runs.engine.code.spans import Span, subtract
from runs.engine.code.statements import similarity
from runs.engine.code.surroundings import caller_paths
from runs.engine.code.workspace import Workspace
from runs.engine.swarm import records
from runs.engine.swarm.offline import NOT_PYTHON
from runs.engine.swarm.records import COVERED, Resolution, Verification
from runs.engine.swarm.secrets import SECRET_CWE
from runs.engine.swarm.verdicts import LEAST_CONFIDENCE
from runs.engine.tools.base import clip
from runs.models import Case, File, Finding, Run, Sighting, Verdict
from runs.sources.never_send import barred
from runs.sources.secrets import load_view
from runs.sources.snapshots import unchanged_paths

LINES_AROUND = 10
# Less alike than this, a line is only somewhere to look, and not the claim's new place.
LEAST_SIMILARITY = 0.25
# Left out by where they are or by the user's wish, not for what they hold.
NOT_ASKED_FOR = (NEVER_SENT, EXCLUDED, NOT_INCLUDED, OVER_MAX_FILES, TEST, VENDORED, LOCK_FILE)
FINDER = "an earlier run"


def unreported(run: Run, workspace: Workspace, index: CodeIndex) -> list[Record]:
    """Each as a finding of this run, for the engine to store and to send to verifiers."""
    options = run.options
    if options.diff or options.findings:
        return []
    silent = run.sightings.exclude(finding__run=run).filter(is_shared=False)
    silent = silent.filter(case__claim__isnull=False).select_related("case").order_by("pk")
    if options.recheck:
        owed = list(silent.filter(case__in=options.recheck))
    else:
        alike = silent.filter(case__claim__origin=int(Origin.of(run)))
        at_issue = [s for s in alike if is_live(s.case) or _is_put_back(run, s)]
        owed = list(_answered_for(run, at_issue, workspace))
    return [record for sighting in owed for record in _records(run, sighting, workspace, index)]


def is_rechecked_by(run: Run, case: Case) -> bool:
    """Whether a verifier answers for this live case, if no worker of the run reports it."""
    is_a_models = case.claim["origin"] == Origin.of(run) == Origin.MODEL
    return is_a_models and needs_proof(run.brief)


def as_finding(
    case: Case, sighting: Sighting, workspace: Workspace, old_code: str, file_stands: bool = False
) -> records.Finding:
    """The case's last claim, at the place where it most likely is in this workspace."""
    claim = LastClaim.model_validate(case.claim)
    path, line = sighting.path, sighting.line or sighting.likely_line
    old_place = (str(claim.payload.get("file")), claim.line)
    near = [(path, line)] if line else []
    near += [old_place] if old_place[0] in workspace and (old_place[0] != path or not line) else []
    finding = records.Finding(
        key=f"recheck/{case.pk}",
        title=case.title,
        kind=claim.kind,
        path=path,
        payload=claim.payload,
        severity=claim.severity,
        recheck=records.Recheck(
            case=case.pk,
            claim=claim.payload,
            old_code=old_code,
            line_stands=bool(sighting.line),
            file_stands=file_stands and bool(sighting.line),
            near=[
                Span(p, n, n) for p, number in near if (n := min(number, workspace.line_count(p)))
            ],
        ),
    )
    if sighting.line or (
        line and similarity(claim.text, workspace.lines(path)[line - 1]) >= LEAST_SIMILARITY
    ):
        finding.move_to(Span(path, line, line), line, workspace)
    return finding


def old_code_of(claim: LastClaim, last: Finding | None) -> str:
    if not (last and last.path):
        return claim.quote
    view = load_view(last.run, [last.path])
    if last.path not in view:
        # Its run was pruned.
        return claim.quote
    lines = view.lines(last.path)
    around = lines[max(0, last.quote_start - 1 - LINES_AROUND) : last.quote_end + LINES_AROUND]
    return clip("\n".join(around), 6000)


def is_superseded(finding: Finding) -> bool:
    """It was refuted, and a later run, which may be gone, made the claim again."""
    claim = finding.case and LastClaim.of(finding.case)
    is_refuted = finding.verification == Verification.REFUTED
    return bool(is_refuted and claim and claim.verification != Verification.REFUTED)


def verdicts_hold(verdicts: Iterable[Verdict], unchanged: set[str], callers: set[str]) -> bool:
    """While the files that their verifiers saw, and all that call it, are as they were.

    A guess never held.
    """
    return all(
        unchanged.issuperset([*verdict.files, *callers]) and verdict.confidence >= LEAST_CONFIDENCE
        for verdict in verdicts
    )


def _is_put_back(run: Run, sighting: Sighting) -> bool:
    """A run closed the case when its line had gone, and the line is there again."""
    case = sighting.case
    if case.state != Case.State.FIXED or not sighting.line:
        return False
    if run.is_offline or not needs_proof(run.brief):
        return False
    of_the_source = Q(run__in=Run.objects.mainline()) | Q(run=None)
    last = case.sightings.filter(of_the_source).exclude(change="").order_by("pk").last()
    return bool(last and last.change == Sighting.Change.FIXED and not last.line)


def _answered_for(run: Run, sightings: list[Sighting], workspace: Workspace) -> Iterator[Sighting]:
    """Those in code that the run was asked to read, and did not leave unread."""
    if not sightings:
        return
    scope, options = run.scope, run.options
    read = [row.span for row in run.reads.filter(state__in=COVERED)]
    unread = {span.path for span in subtract(scope.spans, read)}
    paths: dict[str, list[Span]] = {sighting.path: [] for sighting in sightings}
    unwanted = narrow(paths, {}, options.include, options.exclude, None).left_out
    withheld = barred(paths, options, run.source)
    for sighting in sightings:
        path = sighting.path
        # A deleted file's code may have moved anywhere, so then all must have been read.
        is_unread = path in unread if path in workspace else bool(unread)
        if not (
            is_unread
            or path in withheld
            or scope.left_out.get(path) in NOT_ASKED_FOR
            or path in unwanted
        ):
            yield sighting


def _records(run: Run, sighting: Sighting, workspace: Workspace, index: CodeIndex) -> list[Record]:
    case, options = sighting.case, run.options
    claim = LastClaim.model_validate(case.claim)
    earlier = case.findings.claimed().filter(run__in=Run.objects.mainline().filter(pk__lt=run.pk))
    last = earlier.filter(payload=claim.payload).select_related("run").order_by("run_id").last()
    votes = last.votes if last and not is_superseded(last) else []
    callers = caller_paths(sighting.path, sighting.line, index)
    unchanged = _unchanged(last, workspace, votes, callers) if last else set()
    # Where a person overruled the verifier, its "no" on the same line is no sign of a fix.
    is_overruled = case.is_upheld and claim.verification == Verification.REFUTED
    finding = as_finding(
        case,
        sighting,
        workspace,
        old_code_of(claim, last),
        sighting.path in unchanged or is_overruled,
    )
    finding.take_from_claim(run.brief.result, workspace)
    finding.severity = claim.severity
    said: list[Record] = [
        finding,
        records.Result(agent_id=None, finding_id=finding.id, finder=FINDER, payload=claim.payload),
    ]
    if run.is_offline:
        # Static analysis misses nothing that it once found, so its silence suffices if it looked.
        why = run.scope.left_out.get(sighting.path)
        has_looked = why in (None, EMPTY) or (why == NOT_PYTHON and claim.kind == SECRET_CWE)
        finding.resolution = Resolution.FIXED if has_looked else finding.resolved()
    elif not needs_proof(run.brief):
        finding.resolution = Resolution.FIXED if sighting.is_gone else Resolution.NOT_SEEN
    elif sighting.line and not options.recheck and claim.verification == Verification.REFUTED:
        # A person has overruled this verdict already.
        finding.verification, finding.carried = claim.verification, True
    else:
        finding.resolution = finding.resolved()
        is_unreadable = sighting.path in run.scope.left_out and sighting.path not in workspace
        finding.panel = options.verify_votes if options.verify and not is_unreadable else 0
        is_as_judged = sighting.line and sighting.path in unchanged and not options.recheck
        if last and votes and is_as_judged and verdicts_hold(votes, unchanged, callers):
            finding.verification, finding.carried = Verification(last.verification), True
            finding.panel = finding.panel and max(finding.panel, last.panel)
            said += [_copy(vote, finding) for vote in votes]
    return said


def needs_proof(brief: Brief) -> bool:
    """Whether its results are such as a gate counts."""
    return brief.verify and "severity" in brief.result.properties


def _unchanged(
    last: Finding, workspace: Workspace, votes: list[Verdict], callers: set[str]
) -> set[str]:
    paths = {last.path, *callers, *(path for vote in votes for path in vote.files)}
    files = File.objects.filter(snapshot=last.run.snapshot_id, path__in=paths)
    return unchanged_paths(files, workspace)


def _copy(vote: Verdict, finding: records.Finding) -> records.Verdict:
    kept = {name: getattr(vote, name) for name in records.Verdict.model_fields}
    own = {"id": uuid4(), "number": 0, "finding_id": finding.id, "agent_id": None}
    return records.Verdict(**kept | own)

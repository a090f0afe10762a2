"""A review's result, given the current triage."""

from copy import copy
from dataclasses import dataclass, field

from django.db.models import QuerySet

from runs.engine.catalog.briefs import severity_rank
from runs.engine.code.anchor import anchor, anchor_short
from runs.engine.swarm.records import Verification
from runs.hosts.records import Status
from runs.models import Case, Finding, Review, Run
from runs.models.cases import closed_for
from runs.sources.snapshots import load_workspace

Progress = tuple[Status, str]

NOT_STARTED: dict[str, Progress] = {
    Review.State.WAITING: ("pending", "The review waits for a member's approval"),
    Review.State.DECLINED: ("error", "A member declined the review"),
    Review.State.APPROVED: ("pending", "The review is about to start"),
    Review.State.STARTED: ("error", "The review's run was deleted"),
}
UNFINISHED: dict[str, Progress] = {
    Run.Status.QUEUED: ("pending", "The review is under way"),
    Run.Status.RUNNING: ("pending", "The review is under way"),
    Run.Status.WAITING: ("pending", "The review waits for an answer"),
    Run.Status.PAUSED: ("error", "The review is paused"),
    Run.Status.CANCELLED: ("error", "The review was cancelled"),
    Run.Status.FAILED: ("error", "The review failed"),
    Run.Status.INCOMPLETE: ("error", "The review is incomplete"),
}
COULD_NOT_START: Progress = ("error", "The review could not start")
OVERTAKEN: Progress = ("error", "The review was called off")
WORST_FIRST: list[Status] = ["failure", "error", "pending", "success"]


@dataclass(frozen=True)
class Outcome:
    review: Review
    status: Status
    # Why it is not the whole answer. Empty if it is.
    caveat: str
    # Its run, once that has stopped with something to show.
    run: Run | None = None
    # The gravest first. Some may be an earlier head's.
    new: list[Finding] = field(default_factory=list)
    # How many more were known before this change.
    known: int = 0
    # Cases.
    fixed: list[int] = field(default_factory=list)


def outcome_of(review: Review) -> Outcome:
    status, caveat = _progress(review)
    run = review.run
    if not (run and run.is_prepared and run.status not in (*Run.ACTIVE, Run.Status.CANCELLED)):
        return Outcome(review, status, caveat)
    reported = list(_open(run.findings.all(), run))
    earlier = _of_earlier_heads(review, run)
    candidates = [*reported, *_missed(earlier, run)]
    live = set(run.source.cases.live().values_list("pk", flat=True))
    new = [f for f in candidates if f.case_id not in live or _is_its_doing(f, run)]
    new.sort(key=lambda f: (severity_rank(f.shown_severity), f.path, f.line))
    least = severity_rank(review.repository.fail_on)
    if any(severity_rank(finding.shown_severity) <= least for finding in new):
        status = "failure"
    were_there = {f.case_id for f in earlier} - live | live & set(run.scope.cases_at_base)
    gone = run.sightings.filter(line=0, finding=None).order_by("case")
    fixed = [] if caveat else [s.case_id for s in gone if s.case_id in were_there]
    known = sum(finding not in new for finding in reported)
    return Outcome(review, status, caveat, run, new, known, fixed)


def outcome_of_commit(review: Review) -> Outcome:
    """A commit has one status, so a second pull request of it must not clear the first."""
    same = Review.objects.current().filter(repository=review.repository_id, head=review.head)
    outcomes = map(outcome_of, same.order_by("pk") or [review])
    return min(outcomes, key=lambda outcome: WORST_FIRST.index(outcome.status))


def changed_line(finding: Finding, run: Run) -> int | None:
    """Of those that it quotes and the change touched, the nearest to the one that it names."""
    lines = [
        line
        for path, start, end in run.scope.changed
        if path == finding.path
        for line in finding.quoted_lines
        if start <= line <= end
    ]
    return min(lines, key=lambda line: abs(line - finding.line), default=None)


def _progress(review: Review) -> Progress:
    run = review.run
    if run and run.status == Run.Status.COMPLETE:
        is_of_head = run.commit == review.head
        return ("success", "") if is_of_head else ("error", "The review read another commit")
    if review.state == Review.State.SUPERSEDED:
        return OVERTAKEN
    if run:
        return UNFINISHED[run.status]
    return COULD_NOT_START if review.failure else NOT_STARTED[review.state]


def _open(findings: QuerySet[Finding], run: Run) -> QuerySet[Finding]:
    closed = run.source.cases.filter(closed_for(run))
    standing = Finding.objects.standing() & findings
    return standing.exclude(case__in=closed).select_related("case")


def _of_earlier_heads(review: Review, run: Run) -> list[Finding]:
    """Each case's last finding in this pull request's other runs, if that stood."""
    others = review.siblings().filter(base_branch=review.base_branch).exclude(pk=review.pk)
    findings = Finding.objects.filter(run__review__in=others)
    last = dict(findings.order_by("run_id").values_list("case", "pk"))
    stood = Finding.objects.standing().filter(pk__in=last.values())
    return list(stood.exclude(case__state__in=Case.DISMISSED).select_related("case", "run"))


def _missed(earlier: list[Finding], run: Run) -> list[Finding]:
    """Verified before, on lines that remain. Pushing until a worker nods clears nothing."""
    judged = set(run.findings.values_list("case", flat=True))
    return [
        moved
        for finding in earlier
        if finding.verification == Verification.CONFIRMED
        and finding.case_id not in judged
        and not run.source.cases.filter(closed_for(finding.run), pk=finding.case_id or 0).exists()
        and (moved := _as_placed_in(run, finding))
        and changed_line(moved, run)
    ]


def _as_placed_in(run: Run, finding: Finding) -> Finding | None:
    """An unsaved copy at the place that its quoted lines have now, if they remain."""
    seen = run.sightings.filter(case=finding.case_id or 0, line__gt=0).first()
    path, line = (seen.path, seen.line) if seen else (finding.path, finding.line)
    before = load_workspace(finding.run.snapshot, [finding.path])
    now = load_workspace(run.snapshot, [path])
    if finding.path not in before or path not in now:
        return None
    if path == finding.path and now.data(path) == before.data(path):
        return finding
    # From the file, since the stored quote has placeholders for secrets.
    quote = "\n".join(before.lines(finding.path)[finding.quote_start - 1 : finding.quote_end])
    if not (place := anchor(now, path, quote, line) or anchor_short(now, path, quote, line)):
        return None
    moved = copy(finding)
    moved.path, moved.quote_start = path, place.start
    moved.line += place.start - finding.quote_start
    return moved


def _is_its_doing(finding: Finding, run: Run) -> bool:
    """Whether the change brought this known flaw, or made it graver.

    The source may know it only from a run of this very branch.
    """
    assert finding.case
    before = finding.case.severity or finding.case.claim["severity"]
    is_graver = severity_rank(finding.shown_severity) < severity_rank(before)
    is_brought = finding.case_id not in run.scope.cases_at_base
    return (is_graver or is_brought) and changed_line(finding, run) is not None

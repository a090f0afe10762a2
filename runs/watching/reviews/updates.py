"""Notices that a review's outcome has changed, and queues an update for its git host.

It compares states, so it needs no hook wherever a run stops or resumes, or a case is triaged.
"""

from hashlib import sha256
from uuid import uuid4

from django.db import transaction
from django.db.models import Sum

from runs import outbox
from runs.models import Case, Review
from runs.watching.reviews.outcome import outcome_of

KIND = "review"
OVER = Review.State.SUPERSEDED


def queue_updates() -> None:
    watched = Review.objects.exclude(state=OVER, stamp=OVER)
    cases = Case.objects.filter(source__in=watched.values("repository")).order_by()
    triage = dict(cases.values_list("source").annotate(Sum("version")))
    for review in watched.select_related("repository", "run").order_by("pk"):
        if (stamp := _stamp(review, triage.get(review.repository_id, 0))) != review.stamp:
            _queue_if_changed(review, stamp)


def _stamp(review: Review, triage: int) -> str:
    """Cheap to take, and changes with all that an outcome depends on."""
    if review.state == OVER:
        return OVER
    hosted, run = review.repository, review.run
    progress = run and (run.pk, run.status, run.status_since)
    settings = hosted.fail_on, hosted.details_in_public
    return _digest(review.state, review.created_at, review.failure, progress, settings, triage)


def _queue_if_changed(review: Review, stamp: str) -> None:
    now = outcome_of(review)
    findings = [(f.pk, f.shown_severity, f.verification) for f in now.new]
    setting = review.state, review.created_at, review.repository.details_in_public
    read = now.run and now.run.lines_read
    told = _digest(setting, now.status, now.caveat, findings, now.known, now.fixed, read)
    with transaction.atomic():
        as_read = Review.objects.filter(pk=review.pk, stamp=review.stamp, told=review.told)
        if as_read.update(stamp=stamp, told=told) and told != review.told:
            outbox.put(KIND, f"{KIND}:{uuid4()}", review.destination, {"review": review.pk})


def _digest(*facts: object) -> str:
    return sha256(repr(facts).encode()).hexdigest()

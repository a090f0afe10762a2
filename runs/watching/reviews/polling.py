"""Keeps a row for each head of each open pull request. Any number of workers may do it at once.

A poll is claimed by moving `poll_at`. What it saw is stored only if nobody has moved that again,
so a slow worker's old list never replaces a newer one.
"""

import logging
from datetime import datetime, timedelta
from typing import Any

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from runs.execution import control
from runs.hosts.connecting import connect
from runs.hosts.records import HostError, PullRequest
from runs.models import HostedRepository, Review, Run
from runs.watching.reviews.starting import start_approved

logger = logging.getLogger(__name__)

INTERVAL = timedelta(minutes=1)
# After this long, a poll's worker is taken for dead.
LEASE = timedelta(minutes=5)

State = Review.State


def poll_due() -> None:
    with transaction.atomic():
        call_off(HostedRepository.objects.filter(reviews_pull_requests=False))
    due = HostedRepository.objects.filter(reviews_pull_requests=True, poll_at__lte=timezone.now())
    for pk in list(due.order_by("poll_at").values_list("pk", flat=True)):
        hosted = due.select_related("host", "source", "reviewer").filter(pk=pk).first()
        if hosted and _move(hosted, timezone.now() + LEASE):
            _poll(hosted)


def call_off(repositories: QuerySet[HostedRepository]) -> None:
    """Their reviews, with any unfinished runs. Call it in a transaction."""
    for review in Review.objects.current().filter(repository__in=repositories):
        _supersede(review)


def _poll(hosted: HostedRepository) -> None:
    """One repository's trouble ends its own poll, and no other."""
    wait, failure = INTERVAL, ""
    try:
        _look(hosted)
    except DatabaseError:
        raise
    except HostError as error:
        wait, failure = max(wait, timedelta(seconds=error.retry_after or 0)), str(error)
    except Exception as error:
        logger.exception("The poll of %s failed", hosted)
        failure = f"An internal error ({type(error).__name__}). The log has more."
    _move(hosted, timezone.now() + wait, failure=failure)


def _look(hosted: HostedRepository) -> None:
    with connect(hosted.host) as host:
        # A list that shifts between two pages may hold one twice.
        pulls = {pull.number: pull for pull in host.open_pull_requests(hosted.name)}
        known = set(_current(hosted).values_list("number", "head", "base_branch"))
        fresh = [pull for pull in pulls.values() if _identity(pull) not in known]
        authors = {pull.author for pull in fresh if not pull.is_fork}
        writers = {author for author in authors if host.can_write(hosted.name, author)}
    with transaction.atomic():
        if not _move(hosted, hosted.poll_at):
            return
        for review in _current(hosted):
            pull = pulls.get(review.number)
            if not pull or _identity(pull) != _identity(review):
                _supersede(review)
        for pull in fresh:
            _note(hosted, pull, is_trusted=not pull.is_fork and pull.author in writers)
    start_approved(hosted)


def _identity(pull: PullRequest | Review) -> tuple[int, str, str]:
    """Against another base, the same commit is another change."""
    return pull.number, pull.head, pull.base_branch


def _current(hosted: HostedRepository) -> QuerySet[Review]:
    return Review.objects.current().filter(repository=hosted)


def _supersede(review: Review) -> None:
    # First, so that a run which is being started for it is seen below.
    Review.objects.filter(pk=review.pk).update(state=State.SUPERSEDED)
    review.refresh_from_db()
    run = Run.objects.locked().filter(pk=review.run_id or 0).first()
    if run and run.can_cancel:
        control.cancel(run, None)


def _note(hosted: HostedRepository, pull: PullRequest, is_trusted: bool) -> None:
    """A head may come back, by a force push or a reopening. A whole review of it still holds."""
    head: dict[str, Any] = {"repository": hosted, "number": pull.number, "head": pull.head}
    values = {
        "title": pull.title.replace("\0", ""),
        "author": pull.author,
        "base_branch": pull.base_branch,
        "web_url": pull.web_url,
        "created_at": timezone.now(),
        "state": State.STARTED,
        "failure": "",
    }
    whole = Review.objects.filter(base_branch=pull.base_branch, run__status=Run.Status.COMPLETE)
    if not whole.filter(**head).exists():
        state = State.APPROVED if is_trusted else State.WAITING
        values |= {"state": state, "run": None, "decided_by": None}
    Review.objects.update_or_create(**head, defaults=values)


def _move(hosted: HostedRepository, poll_at: datetime, **changes: str) -> bool:
    """Set the next poll, unless a worker, a person or a webhook has done so since it was read."""
    as_read = HostedRepository.objects.filter(pk=hosted.pk, poll_at=hosted.poll_at)
    if is_ours := bool(as_read.update(poll_at=poll_at, **changes)):
        hosted.poll_at = poll_at
    return is_ours

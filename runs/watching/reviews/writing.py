"""Brings a pull request's status and comments up to date, for the outbox.

A delivery holds no words. It writes what is true when it goes, and looks before it adds, so one
that is late or repeated does no harm.
"""

import logging

from runs.engine.swarm.records import Verification
from runs.hosts.base import Host
from runs.hosts.connecting import connect
from runs.hosts.records import HostError
from runs.models import Delivery, Review
from runs.outbox import GiveUp, TryLater
from runs.reporting.masking import Mask
from runs.watching.reviews import wording
from runs.watching.reviews.outcome import Outcome, changed_line, outcome_of, outcome_of_commit

logger = logging.getLogger(__name__)

# An admin can mend the token, and then nothing should have been lost.
REFUSED = (401, 403)
# So that an attempt ends well within its lease.
MAX_LINE_COMMENTS_AT_ONCE = 20


def deliver(delivery: Delivery) -> None:
    if not (review := Review.objects.filter(pk=delivery.payload["review"]).first()):
        return
    try:
        with connect(review.repository.host) as host:
            try:
                _write_status(host, review)
            except HostError as error:
                # The commit may be gone, and the comment is still owed.
                if _may_pass(error):
                    raise
                _write_comments(host, review)
                raise
            _write_comments(host, review)
    except HostError as error:
        # A proxy may say this of a host that is down. An open pull request is surely there.
        is_astray = error.status == 404 or 300 <= error.status < 400
        if _may_pass(error) or (is_astray and review.state != Review.State.SUPERSEDED):
            raise TryLater(str(error), error.retry_after) from None
        raise GiveUp(str(error)) from None


def _may_pass(error: HostError) -> bool:
    return error.is_passing or error.status in REFUSED


def _write_status(host: Host, review: Review) -> None:
    """Until what was written is still true, since another worker may have written in between."""
    written = None
    while True:
        review.refresh_from_db()
        outcome = outcome_of_commit(review)
        status = outcome.status, wording.headline(outcome), wording.link(outcome)
        if status == written:
            return
        host.set_status(review.repository.name, review.head, *status)
        written = status


def _write_comments(host: Host, review: Review) -> None:
    """About the pull request's newest head, whichever head this delivery was for."""
    name, written = review.repository.name, None
    while True:
        newest = review.siblings().latest("created_at", "pk")
        outcome = outcome_of(newest)
        with_details = newest.repository.details_in_public or not host.repository(name).is_public
        if (body := wording.summary(outcome, with_details)) == written:
            break
        _write_summary(host, newest, body)
        written = body
    if with_details and newest.state != Review.State.SUPERSEDED:
        _write_line_comments(host, outcome)


def _write_summary(host: Host, review: Review, body: str) -> None:
    pull = review.repository.name, review.number
    comments = host.own_comments(*pull)
    ours = next((c for c in comments if c.body.startswith(wording.SUMMARY_MARKER)), None)
    if not ours:
        host.add_comment(*pull, body)
    elif ours.body != body:
        host.edit_comment(*pull, ours.id, body)


def _write_line_comments(host: Host, outcome: Outcome) -> None:
    review, run = outcome.review, outcome.run
    # Recorded too, so that one which a person deleted does not come back.
    done = {case for sibling in review.siblings() for case in sibling.commented}
    owed = [
        (finding, line)
        for finding in outcome.new
        if finding.verification == Verification.CONFIRMED and finding.case_id not in done
        if run and (line := changed_line(finding, run))
    ]
    if not owed:
        return
    pull = review.repository.name, review.number
    there = tuple(comment.body for comment in host.own_line_comments(*pull))
    masks = {run: Mask(run) for run in {finding.run for finding, _ in owed}}
    for finding, line in owed[:MAX_LINE_COMMENTS_AT_ONCE]:
        if not any(body.startswith(wording.line_marker(finding)) for body in there):
            body = wording.line_comment(finding, masks[finding.run])
            try:
                host.add_line_comment(*pull, review.head, finding.path, line, body)
            except HostError as error:
                if _may_pass(error):
                    raise
                # The host's diff may lack the line. The summary still has the finding.
                logger.warning("%s took no comment on case %s: %s", review, finding.case_id, error)
        review.commented.append(finding.case_id)
        review.save(update_fields=["commented"])
    if len(owed) > MAX_LINE_COMMENTS_AT_ONCE:
        raise TryLater("More line comments follow.", 1)

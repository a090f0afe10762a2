"""Starts the run of an approved head. Nothing in the branch has a say in its options."""

from django.db import transaction

from runs.errors import Forbidden, InputError
from runs.models import HostedRepository, Review
from runs.options import RunOptions
from runs.planning.repeating import options_for
from runs.watching.unattended import check_unattended, may_run, submit_capped


def start_approved(hosted: HostedRepository) -> None:
    """One that cannot start says why, and is tried again at the next poll."""
    approved = hosted.reviews.filter(state=Review.State.APPROVED)
    for review in list(approved.order_by("pk")):
        as_read = approved.filter(pk=review.pk, base_branch=review.base_branch)
        try:
            options = _options(hosted, review)
            with transaction.atomic():
                if as_read.update(state=Review.State.STARTED, failure=""):
                    run = submit_capped(options, hosted.reviewer)
                    Review.objects.filter(pk=review.pk).update(run=run)
        except InputError as error:
            as_read.update(failure=str(error))


def _options(hosted: HostedRepository, review: Review) -> RunOptions:
    source, user = hosted.source, hosted.reviewer
    if not (user and may_run(user, source)):
        raise Forbidden(
            "Whoever turned reviews on may no longer run this source. Save them to take them over."
        )
    change = {
        "path": "",
        "repo": hosted.clone_url,
        "ref": review.head,
        # In full, or a tag with the branch's name would be taken for the base.
        "diff": f"refs/remotes/origin/{review.base_branch}",
    }
    options = RunOptions.parse(options_for(source) | change)
    check_unattended("A review", source, options, user)
    return options

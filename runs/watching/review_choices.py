"""What people choose about pull requests: whether a source's are reviewed, and which may be."""

from django.db import transaction

from runs.errors import Forbidden, InputError
from runs.models import HostedRepository, Review, User
from runs.models.sources import OfSourceQuerySet
from runs.options import RunOptions
from runs.planning.planner import admit
from runs.planning.repeating import options_for
from runs.watching.sources import check_may_change


def set_reviewing(
    hosted: HostedRepository,
    user: User,
    *,
    reviews_pull_requests: bool,
    fail_on: str,
    details_in_public: bool | None = None,
) -> None:
    """Its reviews then run with this user's rights. None leaves a setting as it is."""
    check_may_change(hosted.source, user)
    changes = {"reviews_pull_requests": reviews_pull_requests, "fail_on": fail_on}
    if details_in_public is not None:
        if not user.is_admin:
            raise Forbidden("Only an admin may choose what is said on a public repository.")
        changes["details_in_public"] = details_in_public
    if reviews_pull_requests:
        admit(RunOptions.parse(options_for(hosted.source)), user)
    row = HostedRepository.objects.filter(pk=hosted.pk)
    row.update(**changes, reviewer=user)
    row.poll_soon()


def waiting_reviews(user: User) -> OfSourceQuerySet[Review]:
    return Review.objects.visible_to(user).filter(
        state=Review.State.WAITING, repository__reviews_pull_requests=True
    )


@transaction.atomic
def decide(review: Review, user: User, *, approve: bool) -> None:
    """For this head alone: the next push is another review, and waits again."""
    state = Review.State.APPROVED if approve else Review.State.DECLINED
    if not waiting_reviews(user).filter(pk=review.pk).update(state=state, decided_by=user):
        raise InputError(f"{review} no longer waits at that commit, so nothing was changed.")
    HostedRepository.objects.filter(pk=review.repository_id).poll_soon()

"""Stores a request for an issue or a pull request, with the delivery that carries it out."""

from django.db import transaction

from runs import outbox
from runs.cases.fixes import has_passed_recheck
from runs.errors import InputError
from runs.models import Case, HostedRepository, Publication, Run, User
from runs.watching.publishing import wording

KIND = "publication"


def refusal(case: Case, fix: Run | None = None) -> str:
    """Why the case can have no issue now, or with a `fix`, no pull request."""
    if not HostedRepository.objects.filter(source=case.source_id).exists():
        return "This source was not picked from a connected git host."
    if case.state not in Case.LIVE:
        return "This case is closed."
    if fix and not (fix.status == Run.Status.COMPLETE and has_passed_recheck(fix)):
        return "Only a finished fix that passed its recheck can become a pull request."
    if fix and not fix.commit:
        return "This fix was not drafted on a commit."
    return ""


def ask(user: User, case: Case, fix: Run | None = None, *, was_warned: bool = False) -> None:
    """Asked again, it tries again what waits or has failed, and never opens a second one."""
    if reason := refusal(case, fix):
        raise InputError(reason)
    kind = Publication.Kind.PULL_REQUEST if fix else Publication.Kind.ISSUE
    text = {"title": wording.title_of(case), "details": wording.details_of(case)}
    with transaction.atomic():
        # Two people who click at once take turns.
        Case.objects.select_for_update().get(pk=case.pk)
        earlier = case.publications.filter(kind=kind, fix=fix).first()
        publication = earlier or Publication(case=case, kind=kind, fix=fix, **text)
        if publication.url:
            return
        last = publication.delivery
        if last and not last.done_at:
            outbox.retry_now(publication.destination)
            return
        publication.author, publication.details_in_public = user.username, was_warned
        publication.save(update_fields=["author", "details_in_public"] if earlier else None)
        key = f"{publication.destination}:after:{last.pk if last else 0}"
        outbox.put(KIND, key, publication.destination, {"id": publication.id.hex})

"""Tells people, in their Inbox, of the cases that others assign to them or mention them on."""

import re
from uuid import UUID

from django.db.models import F, Q
from django.db.models.functions import Lower

from runs.models import Case, CaseLog, Notice, User
from runs.models.sources import OfSourceQuerySet

# Not the middle of an e-mail address.
MENTION = re.compile(r"(?<![\w.+@-])@([\w.+@-]+)")


def tell(author: User, batch: UUID, comment: str) -> None:
    """Called in the transaction of a decision. Nobody is told of what they did themselves."""
    mentioned, notices, assigned = _mentioned_in(comment), [], []
    for entry in CaseLog.objects.filter(batch=batch).annotate(owner=F("case__assignee")):
        notices += [Notice(user=u, kind=Notice.Kind.MENTION, entry=entry) for u in mentioned]
        if "assignee" in entry.changes and entry.owner:
            assigned.append(entry.case_id)
            notices.append(Notice(user_id=entry.owner, kind=Notice.Kind.ASSIGNMENT, entry=entry))
    # The new one replaces any from an earlier time that the case was theirs.
    _assignments().filter(entry__case__in=assigned).delete()
    Notice.objects.bulk_create(notice for notice in notices if notice.user_id != author.pk)


def standing(user: User) -> OfSourceQuerySet[Notice]:
    """Without those that an undo, a reassignment or the closing of the case has overtaken."""
    is_assigned = Q(entry__case__assignee=user, entry__case__state__in=Case.LIVE)
    return Notice.objects.visible_to(user).filter(
        Q(is_assigned, kind=Notice.Kind.ASSIGNMENT)
        | Q(~Q(entry__comment=""), kind=Notice.Kind.MENTION),
        user=user,
    )


def _assignments() -> OfSourceQuerySet[Notice]:
    return Notice.objects.filter(kind=Notice.Kind.ASSIGNMENT, user=F("entry__case__assignee"))


def _mentioned_in(comment: str) -> list[User]:
    written = MENTION.findall(comment.lower())
    # A name may end a sentence.
    names = {*written, *(name.rstrip(".+@-") for name in written)}
    return list(User.objects.alias(name=Lower("username")).filter(name__in=names, is_active=True))

"""Changing who sees a source. `visible_to` is what holds to it."""

from collections.abc import Iterable
from typing import TypeVar

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Model, QuerySet

from runs.accounts.overlaps import overlapping
from runs.engine.code.origin import Checkout
from runs.errors import Forbidden, InputError
from runs.models import Source, User

M = TypeVar("M", bound=Model)


@transaction.atomic
def set_access(
    source: Source,
    user: User,
    *,
    restricted: bool | None = None,
    users: Iterable[str] | None = None,
    groups: Iterable[str] | None = None,
) -> None:
    """Users and groups are given by name. None leaves a setting as it is."""
    if restricted is None and users is None and groups is None:
        return
    if not user.is_admin:
        raise Forbidden("Only an admin may change who sees a source.")
    source.lock()
    source.refresh_from_db(fields=["restricted"])
    before = _access_of(source)
    if users is not None:
        source.users.set(_named(User.objects.all(), "username", users, "user"))
    if groups is not None:
        source.groups.set(_named(Group.objects.all(), "name", groups, "group"))
    if restricted is not None:
        source.restricted = restricted
        source.save(update_fields=["restricted"])
    if _access_of(source) != before:
        source.follows.clear()
        for follower in source.followers.all():
            _follow(follower)


def inherit_restrictions(source: Source, checkout: Checkout) -> None:
    """A new source with restricted code in it is seen only by those who see all of that code."""
    if others := overlapping(Source.objects.filter(restricted=True), checkout):
        source.follows.set(others)
        _follow(source)


def _follow(source: Source) -> None:
    others = list(source.follows.filter(restricted=True))
    users, groups = User.objects.all(), Group.objects.all()
    for other in others:
        users, groups = users.filter(pk__in=other.insiders()), groups.filter(sources=other)
    source.groups.set(groups if others else [])
    # Those who come in by one of its groups must lose their access when they leave it.
    source.users.set(users.exclude(groups__in=groups) if others else [])
    source.restricted = bool(others)
    source.save(update_fields=["restricted"])


def _access_of(source: Source) -> tuple[bool, set[User], set[Group]]:
    return source.restricted, set(source.users.all()), set(source.groups.all())


def _named(rows: QuerySet[M], column: str, names: Iterable[str], noun: str) -> list[M]:
    found = []
    for name in names:
        exact = rows.filter(**{column: name})
        if not (row := exact.first() or rows.filter(**{f"{column}__iexact": name}).first()):
            raise InputError(f"There is no {noun} {name!r}.", f"{noun}s")
        found.append(row)
    return found

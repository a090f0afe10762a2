"""The account, role and groups of someone for whom the single sign-on provider has vouched."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import chain, count
from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction
from django.utils import timezone

from runs.accounts import users
from runs.errors import InputError
from runs.models import User, UserRole

EVERYONE = "*"
LONGEST_GROUP = 150
LONGEST_NAME = 140  # which leaves room for a number


def admit(
    issuer: str,
    claims: Mapping[str, Any],
    groups_claim: str,
    groups_by_role: Mapping[str, Sequence[str]],
) -> User:
    """Bring their account into line with the claims, or raise the reason why they stay out."""
    # Never by name or e-mail, which many providers let people choose.
    identity = sha256(json.dumps([issuer, claims["sub"]]).encode()).hexdigest()
    user = User.objects.filter(sso_identity=identity).first()
    if user and not user.is_active:
        raise InputError("Your account here is deactivated. Ask an admin to activate it.")
    groups = _groups_in(claims, groups_claim)
    earned = [role for role in UserRole.values if {EVERYONE, *groups} & set(groups_by_role[role])]
    if not earned:
        if user:
            _shut_out(user)
        raise InputError("You are in no group that may use this site. Ask an admin for access.")
    with transaction.atomic():
        user = user or users.add_user(_free_name(claims), earned[-1])
        user.sso_identity = identity
        user.sso_confirmed_at = timezone.now()
        user.save(update_fields=["sso_identity", "sso_confirmed_at"])
        _assign(user, earned[-1], groups)
    return user


@transaction.atomic
def _shut_out(user: User) -> None:
    _assign(user, UserRole.VIEWER, [])
    users.sign_out_everywhere(user)


def _assign(user: User, role: str, groups: list[str]) -> None:
    # Read again under a lock, or this could undo a deactivation of a moment ago.
    user.refresh_from_db(from_queryset=User.objects.select_for_update())
    with suppress(InputError):  # the only admin stays one
        users.change_access(user, role=role, is_active=user.is_active)
    user.groups.set([Group.objects.get_or_create(name=name)[0] for name in groups])
    user.refresh_from_db()


def _groups_in(claims: Mapping[str, Any], claim: str) -> list[str]:
    value: Any = claims
    # A claim's own name may hold dots, as an address does.
    for key in [claim] if claim in claims else claim.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return [
        name
        for name in (value if isinstance(value, list) else [value])
        if isinstance(name, str) and name.isprintable() and 0 < len(name) <= LONGEST_GROUP
    ]


def _free_name(claims: Mapping[str, Any]) -> str:
    wish = claims.get("preferred_username") or claims.get("email") or claims.get("name") or ""
    plain = User.normalize_username(str(wish))
    stem = re.sub(r"[^\w.@+-]+", "-", plain).strip("-")[:LONGEST_NAME] or "user"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())

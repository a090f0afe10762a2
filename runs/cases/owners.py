"""Whom a source's CODEOWNERS suggests for a case."""

from typing import NamedTuple

from django.db.models import Q

from runs.engine.code.codeowners import CodeOwners
from runs.models import Source, User

MAX_OWNERS = 10


class Owner(NamedTuple):
    name: str
    # None for a team, a stranger, or an account that cannot see the source.
    account: User | None


def keep_codeowners(source: Source, found: CodeOwners | None) -> None:
    source.codeowners = found._asdict() if found else None
    source.save(update_fields=["codeowners"])


def suggested_owners(source: Source, path: str) -> list[Owner]:
    if not (source.codeowners and path):
        return []
    names = CodeOwners(**source.codeowners).of(path)[:MAX_OWNERS]
    return [Owner(name, _account(name, source)) for name in names]


def _account(name: str, source: Source) -> User | None:
    if name.startswith("@"):
        named = Q(username__iexact=name[1:])
    else:
        named = Q(email__iexact=name) | Q(username__iexact=name)
    users = User.objects.filter(named, is_active=True)
    able = [user for user in users if Source.objects.visible_to(user).contains(source)]
    # Between two accounts, a person has to choose.
    return able[0] if len(able) == 1 else None

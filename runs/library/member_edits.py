"""Members' changes to the catalog. What each replaced is kept until an admin adopts it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Q, QuerySet

from runs.errors import InputError
from runs.models import CatalogEntry, MemberEdit, Source

HOW_TO_ADOPT = "An admin can review a change under Teams, and press Adopt."


def waiting(source: Source | None) -> QuerySet[MemberEdit]:
    """Those in the layers that this source's runs use."""
    return MemberEdit.objects.filter(Q(source=None) | Q(source=source))


@contextmanager
def editing(kind: str, name: str, source: Source | None, by_member: bool) -> Iterator[None]:
    """Around a change to one row. An admin who replaces the row answers for all of it."""
    key = {"kind": kind, "name": name, "source": source}
    if by_member:
        MemberEdit.objects.get_or_create(**key, defaults=_state(key))
    yield
    edit = MemberEdit.objects.filter(**key).first()
    is_undone = edit and _state(key) == {"fields": edit.fields, "is_hidden": edit.is_hidden}
    if edit and (is_undone or not by_member):
        edit.delete()


def check_adopted(kind: str, name: str, *sources: Source | None) -> None:
    """Before an admin's change that would carry over a member's edit which they were not shown."""
    for source in sources:
        if MemberEdit.objects.filter(kind=kind, name=name, source=source).exists():
            raise InputError(
                f"A member's change to the {kind} {name} is waiting. Adopt or reset it first."
            )


def notices(source: Source | None) -> list[str]:
    """For a run that goes without them."""
    if not (names := ", ".join(sorted({edit.name for edit in waiting(source)}))):
        return []
    return [
        f"Members' changes to {names} are not used, because a member could not launch this run. "
        + HOW_TO_ADOPT
    ]


def _state(key: dict[str, Any]) -> dict[str, Any]:
    row = CatalogEntry.objects.filter(**key).first()
    return {"fields": row.fields if row else None, "is_hidden": bool(row and row.is_hidden)}

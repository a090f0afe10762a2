"""Saving, resetting, hiding and adopting the stored entries of the catalog."""

from uuid import uuid4

from runs.engine.catalog.files import (
    PERMISSION_FIELDS,
    Fields,
    Kind,
    build,
)
from runs.engine.catalog.types import AgentType, Team
from runs.errors import InputError
from runs.library.catalog import layer_name, revision_of, stacks, stored
from runs.library.catalog_checks import changing
from runs.library.member_edits import editing
from runs.models import CatalogEntry, MemberEdit, OpenRemote, Source
from runs.models.secrets import encrypt

CHANGED_MEANWHILE = (
    "Someone changed this in the meantime. Nothing was saved. "
    "Open it in another tab, and bring your changes over."
)


def save(
    entry: AgentType | Team,
    source: Source | None,
    revision: str,
    token: str = "",
    is_new: bool = False,
    is_open: bool = False,
    by_member: bool = False,
) -> None:
    """Stores only what differs from the layers below, so the rest follows them."""
    kind: Kind = "team" if isinstance(entry, Team) else "type"
    with changing():
        row, stack = stored(kind, entry.name, source), stacks(source).get((kind, entry.name))
        if is_new and stack:
            raise InputError(
                f"There is already a {kind} {entry.name}. Choose another name.", "name"
            )
        if revision_of(row) != revision:
            raise InputError(CHANGED_MEANWHILE)
        below = stack.below(layer_name(source)) if stack else {}
        inherited = build(kind, entry.name, below).model_dump() if below else {}
        row.fields = _difference(entry.model_dump(), inherited)
        if token and isinstance(entry, AgentType):
            row.encrypted_token, row.token_url = encrypt(token), entry.url
        write(row, by_member)
        if isinstance(entry, AgentType) and entry.url and not by_member:
            OpenRemote.objects.filter(name=entry.name, url=entry.url).delete()
            if is_open:
                OpenRemote.objects.create(name=entry.name, url=entry.url)


def adopt(kind: Kind, name: str, source: Source | None, revision: str) -> None:
    """An admin accepts members' changes to one row, as it was at the revision that they saw."""
    with changing(), editing(kind, name, source, by_member=False):
        if revision_of(stored(kind, name, source)) != revision:
            raise InputError(f"Someone changed {name} in the meantime. Look at it again.")


def reset(kind: Kind, name: str, source: Source | None, by_member: bool = False) -> None:
    with changing(), editing(kind, name, source, by_member):
        CatalogEntry.objects.filter(kind=kind, name=name, source=source).delete()


def set_hidden(
    kind: Kind, name: str, source: Source | None, is_hidden: bool, by_member: bool = False
) -> None:
    with changing():
        row = stored(kind, name, source)
        row.is_hidden = is_hidden
        # An admin who hides or shows an entry has not read it, so a member's edit still waits.
        edit = MemberEdit.objects.filter(kind=kind, name=name, source=source).first()
        if edit and not by_member:
            edit.is_hidden = is_hidden
            if edit.fields is None and stacks(source, adopted_only=True).get((kind, name)):
                edit.fields = {}
            edit.save()
        write(row, by_member or edit is not None)
        # Showing takes away the row that hiding made, unless it must outvote a hidden global one.
        is_outvoting = source and stored(kind, name, None).is_hidden
        is_bare = not (is_hidden or row.fields or row.encrypted_token or is_outvoting)
        if is_bare and len(stacks(source)[kind, name].layers) > 1:
            reset(kind, name, source, by_member or edit is not None)


def write(row: CatalogEntry, by_member: bool) -> None:
    """Call it within `changing`."""
    with editing(row.kind, row.name, row.source, by_member):
        row.revision = uuid4()
        row.save()


def _difference(wanted: Fields, below: Fields) -> Fields:
    fields = {}
    for name, value in wanted.items():
        was = below.get(name)
        if name in PERMISSION_FIELDS:
            was = was or {}
            value = {c: value.get(c) for c in {*was, *value} if value.get(c) != was.get(c)}
            was = None
        if name != "name" and value != was and (value or was):
            fields[name] = value
    return fields

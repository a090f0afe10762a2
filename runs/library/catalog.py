"""The catalog of types and teams: its layers, merged, and changes to the stored ones."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from django.db import transaction

from runs.engine.catalog.files import (
    PERMISSION_FIELDS,
    Fields,
    Kind,
    build,
    merged,
    shipped_layers,
)
from runs.engine.catalog.types import AgentType, Catalog, Team
from runs.engine.code.origin import Origin, open_origin
from runs.errors import InputError
from runs.library.member_edits import editing
from runs.models import CatalogEntry, FleetMember, MemberEdit, OpenRemote, Source
from runs.models.secrets import decrypt, encrypt

CHANGED_MEANWHILE = (
    "Someone changed this in the meantime. Nothing was saved. "
    "Open it in another tab, and bring your changes over."
)


class BreaksLayer(InputError):
    """A change would break this source's catalog. The message tells what is in its layer."""

    def __init__(self, error: InputError, source: Source) -> None:
        super().__init__(str(error), error.field)
        self.source = source


class BreaksMember(InputError):
    """A change would take away a fleet member's type. The message names the member."""

    def __init__(self, message: str, member: FleetMember) -> None:
        super().__init__(message)
        self.member = member


@dataclass(frozen=True)
class Stack:
    """What each layer says of one type or team, lowest first."""

    kind: Kind
    name: str
    layers: dict[str, Fields]
    is_hidden: bool = False

    @property
    def fields(self) -> Fields:
        return merged(self.layers.values())

    @property
    def origins(self) -> dict[str, str]:
        """The layer that has the last word on each field."""
        return {name: layer for layer, fields in self.layers.items() for name in fields}

    @property
    def has_remote_layer(self) -> bool:
        """Also if a higher layer clears the URL, since a change to that layer brings it back."""
        return any("url" in fields for fields in self.layers.values())

    @property
    def entry(self) -> AgentType | Team:
        return build(self.kind, self.name, self.fields)

    def below(self, layer: str) -> Fields:
        return merged(fields for name, fields in self.layers.items() if name != layer)


Stacks = dict[tuple[Kind, str], Stack]


def layer_name(source: Source | None) -> str:
    return "local" if source else "global"


def stacks(source: Source | None, adopted_only: bool = False) -> Stacks:
    """With `adopted_only`, as they would be without the members' edits that wait for an admin."""
    layers = dict(shipped_layers())
    layers["fleet"] = {
        ("type", member.name): {"url": member.url, "description": f"A {member.options['agent']}."}
        for member in FleetMember.objects.all()
    }
    hidden: dict[tuple[str, str], bool] = {}
    for owner in dict.fromkeys([None, source]):
        rows: dict[Any, CatalogEntry | MemberEdit] = {
            (row.kind, row.name): row for row in CatalogEntry.objects.filter(source=owner)
        }
        if adopted_only:
            rows |= {(row.kind, row.name): row for row in MemberEdit.objects.filter(source=owner)}
        present = {key: row for key, row in rows.items() if row.fields is not None}
        layers[layer_name(owner)] = {key: row.fields or {} for key, row in present.items()}
        hidden |= {key: row.is_hidden for key, row in present.items()}
    return {
        key: Stack(
            *key,
            {n: layer[key] for n, layer in layers.items() if key in layer},
            hidden.get(key, False),
        )
        for key in sorted({key for layer in layers.values() for key in layer})
    }


def catalog_for(source: Source | None, adopted_only: bool = False) -> Catalog:
    catalog = Catalog()
    for stack in stacks(source, adopted_only).values():
        # An admin may have overridden a part of a team that only a member's edit defines.
        lacks_stages = adopted_only and stack.kind == "team" and "stages" not in stack.fields
        if not (stack.is_hidden or lacks_stages):
            entry = stack.entry
            if isinstance(entry, Team):
                catalog.teams[entry.name] = entry
            else:
                catalog.types[entry.name] = entry
    return catalog


def stored(kind: Kind, name: str, source: Source | None) -> CatalogEntry:
    """This layer's row, which may not be saved yet."""
    row = CatalogEntry.objects.filter(kind=kind, name=name, source=source).first()
    return row or CatalogEntry(kind=kind, name=name, source=source)


def revision_of(row: CatalogEntry) -> str:
    return str(row.revision) if row.pk else ""


@contextmanager
def changing() -> Iterator[None]:
    """A change stands only if every source's catalog is still whole after it."""
    with transaction.atomic():
        list(CatalogEntry.objects.select_for_update().values_list("pk"))
        before = {source: stacks(source) for source in _layered_sources()}
        yield
        remotes: set[tuple[str, str]] = set()
        for source in dict.fromkeys([*before, *_layered_sources()]):
            was, now = before.get(source, before[None]), stacks(source)
            try:
                _check_overrides(was, now, source)
                _check_fleet(was, now, source)
                catalog = catalog_for(source)
                _check_teams(catalog, source)
            except InputError as error:
                if source:
                    raise BreaksLayer(error, source) from None
                raise
            remotes |= {(t.name, t.url) for t in catalog.types.values()}
        # Another agent may get the same name and address later.
        for opened in OpenRemote.objects.all():
            if (opened.name, opened.url) not in remotes:
                opened.delete()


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


def token_for(agent_type: AgentType, source: Source) -> str:
    for owner in (source, None):
        row = stored("type", agent_type.name, owner)
        if row.encrypted_token and row.token_url == agent_type.url:
            return decrypt(row.encrypted_token)
    member = FleetMember.objects.filter(name=agent_type.name).first()
    return member.token if member and member.url == agent_type.url else ""


def _layered_sources() -> list[Source | None]:
    return [None, *Source.objects.filter(pk__in=CatalogEntry.objects.values("source"))]


def _check_overrides(before: Stacks, after: Stacks, source: Source | None) -> None:
    """An override with nothing under it would be a blank agent that is denied nothing."""
    for key in sorted(before.keys() & after.keys()):
        was, now = before[key], after[key]
        base = next(iter(was.layers))
        stands_alone = was.fields == now.fields or (base == "fleet" and now.fields.get("url"))
        if base not in now.layers and not stands_alone:
            where = f"the layer local to {source}" if "local" in now.layers else "the global layer"
            raise InputError(
                f"The {now.kind} {now.name} has an override in {where}, which depends on it. "
                "Reset that override first. Nothing was saved."
            )


def _check_fleet(before: Stacks, after: Stacks, source: Source | None) -> None:
    for member in FleetMember.objects.all():
        key: tuple[Kind, str] = ("type", member.options["agent"])
        had, has = (key in known and not known[key].is_hidden for known in (before, after))
        if had and not has and (not source or _serves(member, source)):
            raise BreaksMember(
                f"The fleet member {member.name} runs the type {key[1]}. "
                "Keep that type, or remove the member. Nothing was saved.",
                member,
            )


def _serves(member: FleetMember, source: Source) -> bool:
    """A member whose folder is gone serves no source."""
    with suppress(InputError), open_origin(Origin(member.options["path"])) as checkout:
        return checkout.identity == source.identity
    return False


def _check_teams(catalog: Catalog, source: Source | None) -> None:
    for team in catalog.teams.values():
        if missing := [stage.type for stage in team.stages if stage.type not in catalog.types]:
            raise InputError(
                f"The team {team.name}{f' of {source}' if source else ''} needs the type "
                f"{missing[0]}. Keep that type, or change the team. Nothing was saved."
            )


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


def write(row: CatalogEntry, by_member: bool) -> None:
    """Call it within `changing`."""
    with editing(row.kind, row.name, row.source, by_member):
        row.revision = uuid4()
        row.save()

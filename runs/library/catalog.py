"""The catalog of types and teams: its layers, and how they merge."""

from dataclasses import dataclass
from typing import Any

from runs.engine.catalog.files import (
    Fields,
    Kind,
    build,
    merged,
    shipped_layers,
)
from runs.engine.catalog.types import AgentType, Catalog, Team
from runs.models import CatalogEntry, FleetMember, MemberEdit, Source
from runs.models.secrets import decrypt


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


def token_for(agent_type: AgentType, source: Source) -> str:
    for owner in (source, None):
        row = stored("type", agent_type.name, owner)
        if row.encrypted_token and row.token_url == agent_type.url:
            return decrypt(row.encrypted_token)
    member = FleetMember.objects.filter(name=agent_type.name).first()
    return member.token if member and member.url == agent_type.url else ""

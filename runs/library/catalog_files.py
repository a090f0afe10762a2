"""Importing a catalog file into a layer, and exporting the catalog as one."""

from dataclasses import dataclass, field

from django.db import transaction

from runs.engine.catalog.differences import Difference, differences
from runs.engine.catalog.files import PERMISSION_FIELDS, Fields, Kind, Layer, build, merged
from runs.errors import InputError
from runs.library.catalog import Stack, Stacks, layer_name, stacks, stored
from runs.library.catalog_checks import changing
from runs.library.catalog_edits import write
from runs.library.member_edits import check_adopted
from runs.models import Source
from runs.models.secrets import encrypt
from runs.models.storable import storable

HIDDEN = "is_hidden"


@dataclass
class Outcome:
    """What an import did, or would do."""

    added: list[str] = field(default_factory=list)
    changed: dict[str, list[Difference]] = field(default_factory=dict)
    unused: set[str] = field(default_factory=set)

    def notices(self, merge: bool) -> list[str]:
        names = [*self.added, *(title.partition(" ")[2] for title in self.changed)]
        notices = [f"Imported {', '.join(names)}." if names else "Imported, with no change."]
        if self.unused:
            notices.append(
                f"Kept but not used: {', '.join(sorted(self.unused))}. "
                "A restriction among them, such as bash_allow, denies its whole category."
            )
        for title, changes in self.changed.items():
            fields = ", ".join(f"{c.field} (widened)" if c.is_wider else c.field for c in changes)
            notices.append(f"{'Merged into' if merge else 'Replaced'} the {title}: {fields}.")
        return notices


def import_layer(
    layer: Layer, source: Source | None, *, by_member: bool = False, merge: bool = False
) -> list[str]:
    """All of it or none. Returns what the user should know."""
    return _import(layer, source, by_member, merge).notices(merge)


def rehearse(layer: Layer, source: Source | None, *, by_member: bool, merge: bool) -> Outcome:
    with transaction.atomic():
        outcome = _import(layer, source, by_member, merge)
        transaction.set_rollback(True)
    return outcome


def export_entries(source: Source | None, only: Stacks | None = None) -> list[Fields]:
    """As they take effect. Tokens are not part of an entry, and neither is the fleet."""
    known = stacks(source)
    kept = [
        stack for stack in (known if only is None else only).values() if "fleet" not in stack.layers
    ]
    return [_exported(stack, known) for stack in sorted(kept, key=lambda s: s.kind == "team")]


def _exported(stack: Stack, known: Stacks) -> Fields:
    """What a layer cleared is written as null, or the layers below would bring it back."""
    fields = stack.entry.model_dump(exclude_defaults=True)
    for layer in stack.layers.values():
        for name, value in layer.items():
            if name in PERMISSION_FIELDS:
                fields[name] = dict.fromkeys(value or ()) | fields.get(name, {})
            elif value:
                fields.setdefault(name, None)
    if stack.kind == "type" and ("team", stack.name) in known:
        fields.setdefault("tool_permission", {})
    return fields | ({HIDDEN: True} if stack.is_hidden else {})


def _import(layer: Layer, source: Source | None, by_member: bool, merge: bool) -> Outcome:
    outcome = Outcome()
    with changing():
        known = stacks(source)
        for (written_as, name), given in layer.items():
            kind, fields = _kind_of(written_as, name, given, known), storable(given)
            stack, row = known.get((kind, name)), stored(kind, name, source)
            stays_hidden = bool(merge and stack and stack.is_hidden)
            token, is_hidden = fields.pop("token", ""), fields.pop(HIDDEN, stays_hidden) is True
            below = stack.below(layer_name(source)) if stack else {}
            row.fields = merged([row.fields, fields]) if merge else fields
            entry = build(kind, name, merged([below, row.fields]))
            outcome.unused |= entry.unused()
            changes = differences(stack.entry, entry) if stack else []
            if stack and stack.is_hidden != is_hidden:
                was, now = ("no", "yes") if is_hidden else ("yes", "no")
                changes.append(Difference("hidden", was, now, is_wider=not is_hidden))
            if token and fields.get("url"):
                row.encrypted_token, row.token_url = encrypt(str(token)), fields["url"]
                changes.append(Difference("token", "(not shown)", "(the file's)"))
            # Left alone, it goes on following the layers below.
            if stack and not changes:
                continue
            if by_member and (fields.get("url") or (stack and stack.has_remote_layer)):
                raise InputError(f"Only an admin may change {name}, which is a remote type.")
            if merge and not by_member:
                check_adopted(kind, name, source)
            row.is_hidden = is_hidden
            write(row, by_member)
            if stack:
                outcome.changed[f"{kind} {name}"] = changes
            else:
                outcome.added.append(name)
    return outcome


def _kind_of(kind: Kind, name: str, fields: Fields, known: Stacks) -> Kind:
    """A team's override need not repeat its stages."""
    if kind == "type" and ("type", name) not in known and ("team", name) in known:
        return "type" if {"system_prompt", "tool_permission"} & fields.keys() else "team"
    return kind

"""Giving a type or a team another name: a copy, or a rename that its users follow."""

from typing import Any

from runs.engine.catalog.files import Fields, build
from runs.errors import InputError
from runs.library import catalog, catalog_edits
from runs.library.catalog import Stack
from runs.library.catalog_checks import changing
from runs.library.member_edits import check_adopted, editing
from runs.models import CatalogEntry, Memory, OpenRemote, Source


def copy(stack: Stack, name: str, source: Source | None, by_member: bool = False) -> None:
    _check_free(stack, name, source)
    if not by_member:
        check_adopted(stack.kind, stack.name, None, source)
    entry = build(stack.kind, name, stack.fields)
    catalog_edits.save(entry, source, revision="", is_new=True, by_member=by_member)


def rename(stack: Stack, name: str, source: Source | None, by_member: bool = False) -> None:
    """Its overrides, its token, its memories and the stages that use it all follow."""
    if (base := next(iter(stack.layers))) != catalog.layer_name(source):
        raise InputError(f"{stack.name} comes from the {base} layer. Copy it, and hide this one.")
    with changing():
        _check_free(stack, name, source)
        rows = CatalogEntry.objects.filter(source=source) if source else CatalogEntry.objects.all()
        for row in rows.filter(kind=stack.kind, name=stack.name):
            _check_may_follow(row, source, by_member)
            with editing(row.kind, stack.name, row.source, by_member):
                row.name = name
                catalog_edits.write(row, by_member)
        if stack.kind == "team":
            _move_memories(stack.name, name, source, by_member)
            return
        for row in rows.filter(kind="team"):
            if (fields := _with_type_renamed(row.fields, stack.name, name)) != row.fields:
                _check_may_follow(row, source, by_member)
                row.fields = fields
                catalog_edits.write(row, by_member)
        for opened in OpenRemote.objects.filter(name=stack.name, url=stack.fields.get("url")):
            OpenRemote.objects.get_or_create(name=name, url=opened.url)


def _check_free(stack: Stack, name: str, source: Source | None) -> None:
    build(stack.kind, name, stack.fields)
    # A new global name would slide under any source's own entry of that name.
    is_local = not source and CatalogEntry.objects.filter(kind=stack.kind, name=name).exists()
    if is_local or (stack.kind, name) in catalog.stacks(source):
        raise InputError(f"There is already a {stack.kind} {name}. Choose another name.")


def _check_may_follow(row: CatalogEntry, source: Source | None, by_member: bool) -> None:
    if by_member and row.source != source:
        raise InputError("A source's local layer depends on this name. Ask an admin to rename it.")
    if not by_member:
        check_adopted(row.kind, row.name, row.source)


def _with_type_renamed(team: Fields, old: str, new: str) -> Fields:
    def renamed(part: Any, *keys: str) -> Any:
        if isinstance(part, dict):
            return part | {key: renamed(part[key]) for key in keys if key in part}
        return new if isinstance(part, str) and part.strip() == old else part

    fields = dict(team)
    if team.get("stages"):
        fields["stages"] = [renamed(stage, "type", "role") for stage in team["stages"]]
    if team.get("loop"):
        fields["loop"] = renamed(team["loop"], "from", "until")
    return fields


def _move_memories(old: str, new: str, source: Source | None, by_member: bool) -> None:
    memories = Memory.objects.filter(team=old)
    for memory in memories.filter(source=source) if source else memories:
        Memory.objects.update_or_create(
            team=new, source=memory.source, defaults={"text": memory.text}
        )
        # Until an admin adopts a member's rename, some runs still know the team by its old name.
        if not by_member:
            memory.delete()

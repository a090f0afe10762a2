"""What a change to the catalog must not break."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import transaction

from runs.engine.catalog.files import (
    Kind,
)
from runs.engine.catalog.types import Catalog
from runs.engine.code.origin import Origin, open_origin
from runs.errors import InputError
from runs.library.catalog import Stacks, catalog_for, stacks
from runs.models import CatalogEntry, FleetMember, OpenRemote, Source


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


@contextmanager
def changing() -> Iterator[None]:
    """A transaction that commits only if every source's catalog is still valid after it."""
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

"""What the launcher offers a user: providers, and the sources that they may run on again."""

import os
from collections.abc import Mapping
from itertools import islice

from django.db.models import F, Max, Q

from runs.accounts.fleet_access import hidden_members, leads_to
from runs.engine.catalog.types import AgentType, Team
from runs.engine.llm.presets import PRESETS
from runs.library.catalog import catalog_for
from runs.models import CatalogEntry, Provider, Run, Source, User
from runs.models.sources import source_labels
from runs.options import OFFLINE
from runs.watching.sources import may_launch_at, settings_of

RECENT_SOURCES = 6


def usable_providers(user: User) -> dict[str, str]:
    """The default model of each provider that has its key. The one last used comes first."""
    models = dict(Provider.objects.values_list("name", "default_model"))
    for preset in PRESETS.values() if user.is_admin else ():
        if os.environ.get(preset.key_variable or ""):
            models.setdefault(preset.name, preset.default_model or "")
    last = Run.objects.filter(user=user).values_list("frozen_options__provider", flat=True).first()
    return dict(sorted(models.items(), key=lambda entry: entry[0] != last))


def provider_choices(user: User) -> list[tuple[str, str]]:
    models = usable_providers(user).items()
    choices = [(name, f"{name} ({model})" if model else name) for name, model in models]
    return [*choices, (OFFLINE, "offline: static analysis, no model")]


def recent_sources(user: User) -> list[tuple[str, Source]]:
    """By label, those last run and then those only saved."""
    last_run = Max("runs__pk", filter=Q(runs__submission__isnull=True))
    known = (
        Source.objects.visible_to(user)
        .annotate(last=last_run)
        .filter(Q(last__isnull=False) | Q(options__isnull=False))
        .order_by(F("last").desc(nulls_last=True), "-pk")
    )
    usable = (s for s in known[: RECENT_SOURCES * 5] if may_launch_at(user, settings_of(s)))
    labels = source_labels(user)
    return [(labels[source.identity], source) for source in islice(usable, RECENT_SOURCES)]


def catalog_choices(user: User, kind: str, source: Source | None) -> list[tuple[str, str]]:
    """The teams or the types, then those that only some source has, since it may yet be chosen."""

    hidden = hidden_members(user)

    def entries_of(owner: Source | None) -> Mapping[str, AgentType | Team]:
        catalog = catalog_for(owner)
        if kind == "team":
            return catalog.teams
        return {name: t for name, t in catalog.types.items() if not leads_to(t.url, hidden)}

    offered = {name: f"{name}: {entry.description}" for name, entry in entries_of(source).items()}
    layered = Source.objects.visible_to(user).filter(pk__in=CatalogEntry.objects.values("source"))
    owners: dict[str, list[str]] = {}
    for owner in layered.order_by("name"):
        for name in sorted(entries_of(owner).keys() - offered.keys()):
            owners.setdefault(name, []).append(str(owner))
    local = {name: f"{name} (local to {', '.join(names)})" for name, names in owners.items()}
    return list((offered | local).items())

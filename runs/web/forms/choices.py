"""What the launcher offers a user: providers, and the sources that they may run on again."""

import os
from collections.abc import Mapping

from django.db.models import Max

from runs.accounts.fleet_access import hidden_members, leads_to
from runs.accounts.launch_policy import check_launch
from runs.engine.catalog.types import AgentType, Team
from runs.engine.llm.presets import PRESETS
from runs.errors import InputError
from runs.library.catalog import catalog_for
from runs.models import CatalogEntry, Provider, Run, Source, User
from runs.models.sources import source_labels
from runs.options import OFFLINE, RunOptions

RECENT_SOURCES = 6


def usable_providers(user: User) -> dict[str, str]:
    """The default model of each provider that has its key. The one last used comes first."""
    models = dict(Provider.objects.values_list("name", "default_model"))
    for preset in PRESETS.values() if user.is_admin else ():
        if os.environ.get(preset.key_variable or ""):
            models.setdefault(preset.name, preset.default_model or "")
    last = Run.objects.filter(user=user).values_list("frozen_options__provider", flat=True).first()
    return dict(sorted(models.items(), key=lambda entry: entry[0] != last))


def recent_sources(user: User) -> list[tuple[str, RunOptions]]:
    """Each source's label, and the options by which its latest run reached it."""
    latest = (
        Run.objects.visible_to(user)
        .prepared()
        .values("source")
        .annotate(last=Max("pk"))
        .values("last")
    )
    recent, labels = [], source_labels(user)
    for run in Run.objects.filter(pk__in=latest).select_related("source")[: RECENT_SOURCES * 5]:
        used = run.options
        place = RunOptions(path=used.path, repo=used.repo, ref=used.ref, provider=OFFLINE)
        try:
            check_launch(user, place)
        except InputError:
            continue
        if place.path or place.repo:
            recent.append((labels[run.source.identity], place))
    return recent[:RECENT_SOURCES]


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

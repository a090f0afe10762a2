"""What the launcher offers a user: providers, and the sources that they may run on again."""

import os

from django.db.models import Max

from runs.accounts.launch_policy import check_launch
from runs.engine.llm.presets import PRESETS
from runs.errors import InputError
from runs.models import Provider, Run, User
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
    recent, labels = [], source_labels()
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

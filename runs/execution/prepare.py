"""Turns a plan into a stored run, ready for a process to claim."""

import re
from pathlib import Path

from django.db import transaction

from runs.cases import matching, triage
from runs.cases.baseline import adopt
from runs.engine.code.fingerprints import LineFinder
from runs.engine.code.origin import Checkout
from runs.models import Run, Scope, Sighting, Source, User
from runs.options import RunOptions
from runs.planning.incremental import carry_over
from runs.planning.planner import Plan
from runs.providers.model_configs import require_keys
from runs.sources.snapshots import store_snapshot

URL_CREDENTIALS = re.compile(r"(?<=^https://)[^/]*@|(?<=^http://)[^/]*@", re.IGNORECASE)


def launch(plan: Plan, user: User | None = None, in_terminal: bool = False) -> Run:
    configs = require_keys(plan.configs)
    checkout, workspace = plan.loaded.checkout, plan.loaded.workspace
    source = remember_source(checkout)
    snapshot = store_snapshot(source, workspace, checkout.commit)
    changes = plan.loaded.changes
    source_bytes = sum(
        len(workspace.utf8(span.path)) * span.lines // workspace.line_count(span.path)
        for span in plan.scope.spans
    )
    finder = LineFinder(workspace)
    sightings = matching.locate(source, plan.name, finder) if plan.brief else []
    with transaction.atomic():
        run = Run.objects.create(
            kind=plan.options.kind,
            name=plan.name,
            user=user,
            source=source,
            snapshot=snapshot,
            frozen_options=_portable(plan.options, checkout, in_terminal).model_dump(mode="json"),
            frozen_brief=plan.brief.model_dump(mode="json") if plan.brief else {},
            frozen_commission=plan.team_inputs.model_dump(mode="json"),
            frozen_cards={name: config.model_dump(mode="json") for name, config in configs.items()},
            previous=plan.previous,
            notes=source.notes,
            dismissals=triage.dismissals(source, plan.name),
            notices=plan.notices,
            lines_total=plan.lines,
            source_tokens=source_bytes // 4,
            in_terminal=in_terminal,
        )
        Scope.objects.create(
            run=run,
            ranges=plan.scope.spans,
            left_out=plan.scope.left_out,
            changed=changes.lines if changes else [],
        )
        for sighting in sightings:
            sighting.run = run
        Sighting.objects.bulk_create(sightings)
        if plan.baseline:
            adopt(run, plan.baseline, finder)
        if plan.carry:
            carry_over(run, plan.carry)
    return run


def remember_source(checkout: Checkout) -> Source:
    details = {"name": checkout.name, "web_url": checkout.web_url, "prefix": checkout.prefix}
    return Source.objects.update_or_create(identity=checkout.identity, defaults=details)[0]


def _portable(options: RunOptions, checkout: Checkout, in_terminal: bool) -> RunOptions:
    """Options that mean the same from any folder, and hold no secret."""
    changes = {"repo": URL_CREDENTIALS.sub("", options.repo)}
    if options.path:
        changes["path"] = str(checkout.root)
    if in_terminal:
        changes["output"] = str(Path(options.output).expanduser().resolve())
    return options.model_copy(update=changes)

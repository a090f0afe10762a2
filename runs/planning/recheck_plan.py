"""--recheck: a run that reads nothing, and has verifiers judge known cases again."""

from runs.cases.rechecks import needs_proof
from runs.engine.agent.model_config import ModelConfig
from runs.engine.catalog.briefs import Brief
from runs.engine.code.scope import Scope
from runs.errors import InputError
from runs.models import Case, Source
from runs.options import OFFLINE, OPTIONS, Group, RunOptions
from runs.planning.estimate import estimate_rechecks
from runs.planning.plan import Plan
from runs.planning.repeating import chosen_for
from runs.sources.ingest import LoadedSource
from runs.sources.never_send import barred

NOT_READ = "not read by a recheck"
# What a recheck keeps of the run that last reported its case.
KEPT = {"brief", "focus", "verify_votes", "allow", "never_send"}


def plan_recheck(
    options: RunOptions,
    brief: Brief,
    configs: dict[str, ModelConfig],
    loaded: LoadedSource,
    source: Source | None,
) -> Plan:
    if not (brief.anchor and needs_proof(brief)):
        raise InputError(f"The {brief.name} brief's results cannot be rechecked.", "recheck")
    cases = Case.objects.filter(source=source, brief=brief.name, claim__isnull=False)
    known = cases.filter(pk__in=options.recheck).values_list("pk", flat=True)
    if unknown := sorted({*options.recheck} - {*known}):
        raise InputError(
            f"This source has no case {unknown[0]} of the {brief.name} brief. A finding's number "
            "is under triage in findings.json.",
            "recheck",
        )
    for number, landmark in cases.filter(pk__in=known).values_list("pk", "landmark"):
        if landmark and barred(landmark[:1], options, source):
            raise InputError(f"Case {number} is in a file that is never sent.", "recheck")
    scope = Scope([], dict.fromkeys(loaded.workspace.paths, NOT_READ) | loaded.omitted)
    numbers = ", ".join(map(str, sorted(known)))
    notice = f"This run reads nothing, and says nothing of other cases. It rechecks: {numbers}."
    cost = estimate_rechecks(len(known), options, configs)
    return Plan(options, brief, configs, loaded, scope, cost, [notice])


def options_for_recheck(case: Case) -> RunOptions | None:
    """From the latest run of its source, a model's if there is one. None if no run is left."""
    runs = case.source.runs.swarms().mainline().prepared().filter(name=case.brief)
    if not (run := runs.exclude(frozen_options__provider=OFFLINE).first() or runs.first()):
        return None
    groups = [Group.SOURCE, Group.MODEL, Group.LIMITS, *[Group.SCOPE] * run.is_offline]
    kept = {
        name: value
        for name, value in chosen_for(run).items()
        if name in KEPT or name.endswith("_price") or OPTIONS[name].group in groups
    }
    # Static analysis is free, so it simply reads the source again.
    return RunOptions.parse(kept if run.is_offline else kept | {"recheck": [case.pk]})

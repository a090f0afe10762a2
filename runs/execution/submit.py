"""Plans and starts a run for a signed-in user, who may be allowed less than the server can do."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from runs.accounts.launch_policy import check_accounts, check_launch
from runs.execution.prepare import launch, remember_source
from runs.models import Case, Run, User
from runs.options import RunOptions
from runs.planning.planner import Plan, check, make_plan
from runs.providers.model_configs import require_keys
from runs.sources.ingest import LoadedSource, load_source

# Each is a whole source in memory.
REMEMBERED_SOURCES = 2


def start_run(
    user: User,
    options: RunOptions,
    *,
    capped: bool = False,
    notes: Mapping[str, str] = {},
    fixing: Case | None = None,
) -> Run:
    """Queue a run, or raise InputError. The caller wakes a worker.

    `capped` gives a run with no budget the proposed one. `notes` are new notes for its source, by
    the source's identity.
    """
    _admit(user, options)
    plan = _plan(user, options, load_source(options))
    require_keys(plan.configs)
    checkout = plan.loaded.checkout
    if checkout.identity in notes:
        source = remember_source(checkout)
        source.notes = notes[checkout.identity]
        source.save(update_fields=["notes"])
    _read_once.cache_clear()
    run = launch(with_proposed_budget(plan) if capped else plan, user)
    if fixing:
        fixing.fixes.add(run)
    return run


def preview(user: User, options: RunOptions, visit: str) -> Plan:
    """The plan, with nothing stored. The source is read once for each value of `visit`."""
    _admit(user, options)
    if not (options.path or options.repo):
        return _plan(user, options, load_source(options))
    loaded = _read_once(visit, options.path, options.repo, options.ref, options.diff)
    return _plan(user, options, loaded)


def with_proposed_budget(plan: Plan) -> Plan:
    proposal = plan.estimate.proposed_budget
    if plan.options.budget is not None or not proposal:
        return plan
    return replace(plan, options=plan.options.model_copy(update={"budget": proposal}))


def _admit(user: User, options: RunOptions) -> None:
    """All that can be refused before the source is opened."""
    check_launch(user, options)
    check(options)


def _plan(user: User, options: RunOptions, loaded: LoadedSource) -> Plan:
    plan = make_plan(options, loaded)
    check_accounts(user, plan.configs.values())
    return plan


@lru_cache(REMEMBERED_SOURCES)
def _read_once(visit: str, path: str, repo: str, ref: str, diff: str) -> LoadedSource:
    return load_source(RunOptions(path=path, repo=repo, ref=ref, diff=diff))

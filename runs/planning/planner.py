"""From a user's options to a plan: what may be refused first, then the source, then the rest."""

from dataclasses import replace
from functools import lru_cache

from runs.accounts.launch_policy import check_accounts, check_launch
from runs.accounts.monthly_caps import caps_on, needs_a_price
from runs.engine.agent.model_config import MAIN, ModelConfig
from runs.engine.catalog.briefs import Brief
from runs.engine.catalog.types import Catalog
from runs.engine.code.git import Checkpoint
from runs.engine.swarm.offline import suits_bandit
from runs.errors import InputError
from runs.models import Source, User
from runs.options import OFFLINE, RunOptions
from runs.planning.import_plan import plan_import
from runs.planning.plan import Plan
from runs.planning.recheck_plan import plan_recheck
from runs.planning.swarm_plan import choose_brief, plan_swarm
from runs.planning.team_plan import plan_team
from runs.providers.model_configs import choose_models, require_keys, require_prices
from runs.sources.indexing import ParsingAhead
from runs.sources.ingest import LoadedSource, check_source, load_source
from runs.sources.never_send import withhold

# Each is a whole source in memory.
PREVIEWED_SOURCES = 2


def admit(options: RunOptions, user: User | None) -> tuple[Brief | None, dict[str, ModelConfig]]:
    """All that can be refused without the source, so that a slip is caught before a long clone.

    A user of None is whoever runs the command, who owns the site.
    """
    if user:
        check_launch(user, options)
    brief = choose_brief(options) if options.kind == "swarm" else None
    if options.provider == OFFLINE and not (brief and suits_bandit(brief)):
        raise InputError("With no model, only an audit can run. Choose a provider.", "provider")
    configs = choose_models(options)
    if options.budget is not None:
        require_prices(configs)
    return brief, configs


def plan_run(
    options: RunOptions,
    user: User | None,
    *,
    needs_keys: bool = True,
    checkpoint: Checkpoint = lambda: None,
    catalog: Catalog | None = None,
    ahead: ParsingAhead | None = None,
) -> Plan:
    """Read or clone the source, and plan. Nothing is stored."""
    _, configs = admit(options, user)
    if needs_keys:
        require_keys(configs)
    loaded = load_source(options, checkpoint, user)
    if ahead:
        ahead.begin(options, loaded.workspace)
    return make_plan(options, loaded, user, catalog)


def preview(options: RunOptions, user: User, visit: str) -> Plan:
    """As `plan_run`, but the source is read once for each value of `visit`."""
    if not (options.path or options.repo):
        return plan_run(options, user, needs_keys=False)
    admit(options, user)
    loaded = _read_once(user, visit, options.path, options.repo, options.ref, options.diff)
    # Access may have been taken away since it was read.
    check_source(user, loaded.checkout, options)
    return make_plan(options, loaded, user)


def capped(plan: Plan, user: User) -> Plan:
    """With the budget that it proposes, unless it has one."""
    plan = plan.with_proposed_budget()
    if plan.options.budget is None or all(config.price for config in plan.configs.values()):
        return plan
    # Planned again, a team goes without the types that its budget could not hold.
    return make_plan(plan.options, plan.loaded, user)


def forget_previews() -> None:
    _read_once.cache_clear()


def make_plan(
    options: RunOptions,
    loaded: LoadedSource,
    user: User | None = None,
    catalog: Catalog | None = None,
) -> Plan:
    brief, configs = admit(options, user)
    source = Source.objects.filter(identity=loaded.checkout.identity).first()
    caps = caps_on(source)
    for config in configs.values():
        if caps and config.price is None:
            raise InputError(needs_a_price(caps[0], config.model), "model")
    loaded = withhold(loaded, options, source)
    if brief and options.findings:
        plan = plan_import(options, brief, configs, loaded, user)
    elif brief:
        planner = plan_recheck if options.recheck else plan_swarm
        plan = planner(options, brief, configs, loaded, source)
    else:
        plan = plan_team(options, configs[MAIN], loaded, source, user, catalog)
    if user:
        check_accounts(user, plan.configs.values())
    dollars = plan.estimate.dollars
    short = [
        f"{cap} may not have enough left for this run, which would then pause."
        for cap in caps
        if dollars and dollars[1] > cap.left
    ]
    return replace(plan, notices=[*filter(None, [plan.secrets_notice]), *short, *plan.notices])


@lru_cache(PREVIEWED_SOURCES)
def _read_once(user: User, visit: str, path: str, repo: str, ref: str, diff: str) -> LoadedSource:
    return load_source(RunOptions(path=path, repo=repo, ref=ref, diff=diff), user=user)

"""The part of planning that is particular to a team or a single agent."""

from functools import partial

from runs.accounts.fleet_access import hidden_members, leads_to, members_serving
from runs.accounts.type_policy import check_remotes, closed_to, member_could_launch
from runs.engine.agent.model_config import MAIN, ModelConfig
from runs.engine.catalog.permissions import Authority
from runs.engine.catalog.types import DENY, AgentType, Catalog
from runs.engine.code.scope import Scope
from runs.engine.llm.presets import PRESETS
from runs.engine.teams.context import TeamInputs, config_key
from runs.engine.tools.sandbox import why_no_sandbox
from runs.engine.tools.toolbox import in_category, what_leaves
from runs.errors import InputError
from runs.library import member_edits
from runs.library.catalog import catalog_for
from runs.models import Provider, Source, User
from runs.options import RunOptions
from runs.planning.estimate import estimate_team
from runs.planning.plan import Plan
from runs.providers.model_configs import find_account, make_config, require_keys, require_prices
from runs.sources.ingest import LoadedSource


def plan_team(
    options: RunOptions,
    main: ModelConfig,
    loaded: LoadedSource,
    source: Source | None,
    user: User | None,
    frozen: Catalog | None,
) -> Plan:
    """`frozen` is a served agent's catalog, which holds no member's edit that waits."""
    gather = partial(_gather_inputs, options, source, main, user)
    gathered = None
    if not frozen and member_could_launch(options):
        inputs, configs, _ = gathered = gather(catalog_for(source))
        # The types may reach further than the options show. A member's own run is refused then.
        is_members = user and not user.is_admin
        types = inputs.catalog.types.values()
        if not (is_members or member_could_launch(options, configs.values(), types)):
            gathered = None
    if not gathered:
        catalog = frozen.model_copy(deep=True) if frozen else catalog_for(source, adopted_only=True)
        _check_adopted(options, catalog, source)
        gathered = gather(catalog)
        gathered[2].extend([] if frozen else member_edits.notices(source))
    inputs, configs, notices = gathered
    stages = stage_types(options, inputs.catalog)
    # A budget leaves out any other type that has no price, so only these need one.
    sure = {MAIN, *(config_key(agent_type.name) for agent_type in stages)}
    cost = estimate_team(len(stages), options, {k: c for k, c in configs.items() if k in sure})
    scope = Scope([], dict(loaded.omitted))
    return Plan(options, None, configs, loaded, scope, cost, notices, team_inputs=inputs)


def _check_adopted(options: RunOptions, adopted: Catalog, source: Source | None) -> None:
    """Say why a type or a team that the catalog's page lists is missing here."""
    wanted = [("team", options.team)] if options.team else [("type", options.agent)]
    if team := adopted.teams.get(options.team):
        wanted += [("type", stage.type) for stage in team.stages]
    for kind, name in wanted:
        is_missing = name not in (adopted.teams if kind == "team" else adopted.types)
        if is_missing and member_edits.waiting(source).filter(kind=kind, name=name).exists():
            raise InputError(
                f"The {kind} {name} comes from a member, so it serves only in runs that a member "
                f"could launch. {member_edits.HOW_TO_ADOPT}",
                options.kind,
            )


def _gather_inputs(
    options: RunOptions,
    source: Source | None,
    main: ModelConfig,
    user: User | None,
    catalog: Catalog,
) -> tuple[TeamInputs, dict[str, ModelConfig], list[str]]:
    """What the run is given, the models that it may use, and what the user should know."""
    hidden = hidden_members(user)
    catalog.types = {name: t for name, t in catalog.types.items() if not leads_to(t.url, hidden)}
    needed = {agent_type.name: agent_type for agent_type in stage_types(options, catalog)}
    check_remotes(user, needed.values())
    # No model may choose to bring a restricted source's code into another source's transcripts.
    others = Source.objects.filter(restricted=True).exclude(pk=source.pk if source else 0)
    apart = members_serving(others)
    catalog.types = {
        name: t for name, t in catalog.types.items() if name in needed or not leads_to(t.url, apart)
    }
    held = [Authority.of_run().hand_to(t).own for t in needed.values() if not t.url]
    if all(levels["delegate"] == levels["team"] == DENY for levels in held):
        catalog.types = needed
    configs, notices = {MAIN: main}, _about_tools(options)
    for name in closed_to(user, catalog.types.values()):
        del catalog.types[name]
        notices.append(f"The remote type {name} is left out, because it is not open to members.")
    for name, agent_type in list(catalog.types.items()):
        if agent_type.url:
            will = "are" if name in needed else "may be"
            notices.append(f"Tasks for {name} {will} sent to {agent_type.url}, outside the budget.")
        elif agent_type.model:
            try:
                configs[config_key(name)] = _config(agent_type, options)
            except InputError as error:
                if name in needed:
                    raise InputError(f"The type {name}: {error}", error.field) from None
                del catalog.types[name]
                notices.append(f"The type {name} is left out. {error}")
    catalog.teams = {
        name: team
        for name, team in catalog.teams.items()
        if all(stage.type in catalog.types for stage in team.stages)
    }
    memories = dict(source.memories.values_list("team", "text")) if source else {}
    return TeamInputs(catalog=catalog, memories=memories), configs, notices


def stage_types(options: RunOptions, catalog: Catalog) -> list[AgentType]:
    """The types that the run is sure to use, one for each stage."""
    if options.team and options.team not in catalog.teams:
        known = ", ".join(catalog.teams)
        raise InputError(f"There is no team {options.team!r}. Choose from {known}.", "team")
    names = (
        [s.type for s in catalog.teams[options.team].stages] if options.team else [options.agent]
    )
    if missing := [name for name in names if name not in catalog.types]:
        known = ", ".join(catalog.types)
        raise InputError(f"There is no type {missing[0]!r}. Choose from {known}.", "agent")
    return [catalog.types[name] for name in names]


def _config(agent_type: AgentType, options: RunOptions) -> ModelConfig:
    provider, _, model = agent_type.model.partition("/")
    if model and (provider in PRESETS or Provider.objects.filter(name=provider).exists()):
        options = RunOptions(
            provider=provider, service_tier=options.service_tier, budget=options.budget
        )
    else:
        model = agent_type.model
    configs = {MAIN: make_config(find_account(options), model, options)}
    if options.budget is not None:
        require_prices(configs)
    return require_keys(configs)[MAIN]


def _about_tools(options: RunOptions) -> list[str]:
    notices = what_leaves(in_category("web"), options)
    if "bash" in options.allow and (why := why_no_sandbox()):
        notices.append(
            f"Commands run on this machine with no sandbox: {why}."
            if options.unsafe_commands
            else f"Commands are unavailable: {why}. Mend that, or pass --unsafe-commands."
        )
    return notices

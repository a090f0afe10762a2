"""What a resume changes about a run's models and rounds: worked out, shown, then carried out."""

import json
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from django.db.models import Max, QuerySet
from django.utils import timezone

from runs.accounts.launch_policy import check_accounts, may_set
from runs.accounts.run_actions import Action, authorize
from runs.accounts.type_policy import member_could_launch
from runs.engine.agent.model_config import ModelConfig
from runs.engine.agent.probe import PROBE
from runs.engine.agent.records import AgentState, CallState
from runs.engine.tools.services import bare_address
from runs.errors import Forbidden, InputError
from runs.execution.events import announce
from runs.execution.obstacles import rounds_used_up
from runs.execution.remote_requests import give_up
from runs.library.catalog import catalog_for
from runs.models import Call, Run, User
from runs.options import RunOptions, flag
from runs.providers.changes import Change, differences, is_same_route
from runs.providers.model_configs import require_keys, require_prices
from runs.providers.resume_configs import MODEL_OPTIONS, configs_on_resume

# The options that a resume may be given.
CHOICES = ("budget", "max_tokens", "max_rounds", *MODEL_OPTIONS)
MAX_MORE_ROUNDS = 20
MORE_ROUNDS_HELP = "For a team whose loop ran out: how many more times it may go round."
ROUNDS = "Rounds of the loop"
NEEDS_ROUNDS = "Its team is out of rounds, so it would stop again at once. Set --more-rounds."


class Unseen(InputError):
    """The resume would change something that its user has not been shown."""


@dataclass(frozen=True)
class ResumePlan:
    options: RunOptions
    configs: dict[str, ModelConfig]
    changes: list[Change]
    # What the changes cost, beyond what they say.
    warnings: list[str]

    @property
    def digest(self) -> str:
        """Proves that a form showed these very changes. Empty when there is nothing to show."""
        # More rounds come only from whoever asks for them, so they are no news.
        shown = [*(str(c) for c in self.changes if c.what != ROUNDS), *self.warnings]
        return sha256(json.dumps(shown).encode()).hexdigest() if shown else ""


def check_not_pruned(run: Run) -> None:
    if run.pruned_at:
        raise InputError(
            f"Run {run.pk} was pruned, so it lacks the transcripts and the source that it would "
            "go on from. Start a new run instead."
        )


def check_resumable(run: Run) -> None:
    check_not_pruned(run)
    if run.status not in (*Run.RESUMABLE, *Run.ACTIVE):
        raise InputError(f"Run {run.pk} is {run.status}. Start a new run instead.")


def plan_resume(
    run: Run,
    user: User | None,
    given: Mapping[str, Any],
    no_budget: bool = False,
    more_rounds: int | None = None,
) -> ResumePlan:
    """What resuming with these options would do, or InputError. Nothing is stored or sent."""
    authorize(user, Action.RESUME, run)
    check_resumable(run)
    given = {name: value for name, value in given.items() if value not in (None, "")}
    for name in given:
        if user and not may_set(user, name):
            raise Forbidden(f"Only an admin may set {flag(name)}.", name)
    options, configs = configs_on_resume(run, given | ({"budget": None} if no_budget else {}))
    if user:
        check_accounts(user, configs.values())
    _check_member_edits(run, options, configs)
    if options.budget is not None:
        try:
            require_prices(configs)
        except InputError as error:
            raise InputError(f"{error} To drop the budget, use --no-budget.", error.field) from None
    # A key that is new to the run must be here. The others may be held by workers alone.
    known = {_key_use(config) for config in run.model_configs.values()}
    configs |= require_keys({k: c for k, c in configs.items() if _key_use(c) not in known})
    warnings = list(_warnings(run, options, configs))
    changes, used = differences(run, options, configs), rounds_used_up(run)
    if more_rounds is not None:
        _check_more_rounds(run, more_rounds)
        changes.append(Change(ROUNDS, str(used), str(used + more_rounds)))
    elif used:
        warnings.append(NEEDS_ROUNDS)
    return ResumePlan(options, configs, changes, warnings)


def add_rounds(run: Run, more_rounds: int) -> dict[str, Any]:
    """The run's changed columns."""
    extra = run.frozen_commission.get("extra_rounds", 0) + more_rounds
    return {"frozen_commission": run.frozen_commission | {"extra_rounds": extra}}


def leave_former_models(run: Run, configs: dict[str, ModelConfig]) -> dict[str, Any]:
    """Settle what belongs to the models that the run leaves, and return its changed columns.

    Call it in the transaction that takes the run over, while `run` is still as it was.
    """
    if not (moved := _moved(run, configs)):
        return {}
    give_up(copy(run), _pending(run, moved), "The run went on with another endpoint or model.")
    _retire_probes(run, moved)
    left = {run.model_configs[key].model for key in moved}
    columns: dict[str, Any] = {
        name: {model: learnt for model, learnt in getattr(run, name).items() if model not in left}
        for name in ("windows", "adjustments", "output_maxima")
    }
    columns["raised_outputs"] = [model for model in run.raised_outputs if model not in left]
    last = run.calls.aggregate(last=Max("number", default=0))["last"]
    if last > max((former["until"] for former in run.former_cards), default=0):
        columns["former_cards"] = [*run.former_cards, {"until": last, "cards": run.frozen_cards}]
    if run.calls.exists():
        moves = (f"from {_place(run.model_configs[k])} to {_place(configs[k])}" for k in moved)
        notices = [f"A resume moved this run {move}." for move in moves]
        columns["notices"] = list(dict.fromkeys([*run.notices, *notices]))
    return columns


def _check_more_rounds(run: Run, more_rounds: int) -> None:
    if not rounds_used_up(run):
        raise InputError(
            f"Run {run.pk} is not out of rounds. Leave out --more-rounds.", "more_rounds"
        )
    if not 1 <= more_rounds <= MAX_MORE_ROUNDS:
        raise InputError(f"--more-rounds must be from 1 to {MAX_MORE_ROUNDS}.", "more_rounds")


def _key_use(config: ModelConfig) -> tuple[str, str]:
    return config.credential, config.endpoint.base_url


def _place(config: ModelConfig) -> str:
    return f"{config.model} at {bare_address(config.endpoint.base_url)} ({config.endpoint.api})"


def _moved(run: Run, configs: dict[str, ModelConfig]) -> list[str]:
    return [key for key, old in run.model_configs.items() if not is_same_route(old, configs[key])]


def _pending(run: Run, keys: list[str]) -> QuerySet[Call]:
    return run.calls.filter(state=CallState.SENT, agent__spec__model__in=keys)


def _retire_probes(run: Run, moved: list[str]) -> None:
    """A probe speaks for one model at one place. Freeing its key lets the next be probed."""
    probes = list(run.agents.filter(role=PROBE, spec__model__in=moved))
    for probe in probes:
        probe.key = f"{PROBE}/former/{probe.pk}"
        if probe.state == AgentState.OPEN:
            probe.state, probe.finished_at = AgentState.SUPERSEDED, timezone.now()
            probe.note = "The run went on with another endpoint or model."
        probe.save(update_fields=["key", "state", "finished_at", "note"])
    announce(run.pk, [f"agent:{probe.pk}" for probe in probes])


def _warnings(run: Run, options: RunOptions, configs: dict[str, ModelConfig]) -> Iterator[str]:
    if waiting := _pending(run, _moved(run, configs)).exclude(remote_id="").count():
        yield (
            f"Background requests that are given up and asked again: {waiting:,}. They may "
            "still be billed, so what was reserved for them keeps counting against the caps."
        )
    unpriced = run.calls.filter(state=CallState.ANSWERED, cost=None, input_tokens__gt=0)
    if options.budget is not None and run.options.budget is None and unpriced.exists():
        yield f"Earlier calls that had no price, which the budget leaves out: {unpriced.count():,}."


def _check_member_edits(run: Run, options: RunOptions, configs: dict[str, ModelConfig]) -> None:
    """A member's edit of a type serves only in a run that a member could launch."""
    types = run.team_inputs.catalog.types
    if (
        not types
        or not member_could_launch(run.options, run.model_configs.values(), types.values())
        or member_could_launch(options, configs.values(), types.values())
        or (options, configs) == (run.options, run.model_configs)
    ):
        return
    adopted = catalog_for(run.source, adopted_only=True).types
    if edited := [name for name, used in types.items() if adopted.get(name) != used]:
        raise InputError(
            f"This run's type {edited[0]} is not as an admin has adopted it, so the run must keep "
            "to what a member may choose. Choose a stored provider, or start a new run.",
            "provider",
        )

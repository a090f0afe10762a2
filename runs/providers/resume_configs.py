"""The models that a resumed run uses: its providers' current settings, or the user's choice."""

from collections.abc import Mapping
from typing import Any

from runs.engine.agent.model_config import MAIN, ModelConfig
from runs.engine.teams.context import config_key
from runs.errors import InputError
from runs.models import Run
from runs.options import OFFLINE, RunOptions
from runs.providers.credentials import is_removed, stored_provider
from runs.providers.model_configs import Account, find_account, make_config

# These describe one provider, so they do not follow a run to another.
OF_ONE_PROVIDER = (
    *("provider", "base_url", "api", "model", "worker_model", "verifier_model"),
    *("input_price", "output_price", "cached_price", "context_window"),
)
MODEL_OPTIONS = (*OF_ONE_PROVIDER, "service_tier")


def configs_on_resume(
    run: Run, given: Mapping[str, Any]
) -> tuple[RunOptions, dict[str, ModelConfig]]:
    """The options and the models that the run would go on with. Nothing is stored."""
    main, frozen, values = run.main_model, run.model_configs, dict(run.frozen_options)
    chooses = any(name in given for name in MODEL_OPTIONS)
    if run.is_offline or given.get("provider") == OFFLINE:
        if chooses:
            raise InputError(
                "A run cannot change between a model and static analysis. Start a new run.",
                "provider",
            )
        return RunOptions.parse(values | dict(given)), frozen

    if stored := stored_provider(main):
        # It may have been renamed, or have been the only one and so gone unnamed.
        values["provider"] = stored.name
    names_a_place = "provider" in given or "base_url" in given
    if is_removed(main) and not names_a_place:
        raise _removed(main)
    is_leaving = names_a_place and _is_another_place(values, given)
    if is_leaving:
        values |= {name: RunOptions.model_fields[name].default for name in OF_ONE_PROVIDER}
    options = RunOptions.parse(values | dict(given))

    account = find_account(options) if stored or names_a_place else _frozen_account(main, options)
    if not (model := options.model or account.default_model or ("" if is_leaving else main.model)):
        raise InputError("This provider has no default model. Name one with -m.", "model")

    def configured(key: str, name: str) -> ModelConfig:
        old = frozen.get(key, main)
        if not (stored or chooses):
            return old
        return _keep_digest(make_config(account, name, options), old)

    configs = {MAIN: configured(MAIN, model)}
    for key, name in (("worker", options.worker_model), ("verifier", options.verifier_model)):
        # Its agents still ask for a role by its key, so no key is ever dropped.
        if name or key in frozen:
            configs[key] = configured(key, name or model)
    for name, agent_type in run.team_inputs.catalog.types.items():
        if not (old := frozen.get(key := config_key(name))):
            continue
        is_with_main = (old.endpoint, old.credential) == (main.endpoint, main.credential)
        if is_leaving and is_with_main:
            # The name of its model meant something only at the provider that is left.
            configs[key] = configs[MAIN]
        elif old == main or (is_with_main and agent_type.model == old.model):
            configs[key] = configured(key, old.model)
        elif is_removed(old):
            if not names_a_place:
                raise _removed(old)
            configs[key] = configs[MAIN]
        else:
            configs[key] = _of_its_own_provider(old, options)
    return options, configs


def _is_another_place(values: Mapping[str, Any], given: Mapping[str, Any]) -> bool:
    """A new --base-url for a run that had one only corrects it."""
    is_same_name = given.get("provider", values["provider"]) == values["provider"]
    return not (is_same_name and bool(given.get("base_url")) == bool(values["base_url"]))


def _frozen_account(main: ModelConfig, options: RunOptions) -> Account:
    """A preset or a bare URL has no row to change, and a new row of its name is another place."""
    endpoint = main.endpoint.model_copy(update={"api": options.api or main.endpoint.api})
    return Account(endpoint, main.credential)


def _of_its_own_provider(old: ModelConfig, options: RunOptions) -> ModelConfig:
    """For an agent type that names a provider, to which the run's own figures do not apply."""
    if not (stored := stored_provider(old)):
        return old
    own = RunOptions(provider=stored.name, service_tier=options.service_tier)
    return make_config(find_account(own), old.model, own)


def _keep_digest(new: ModelConfig, old: ModelConfig) -> ModelConfig:
    is_same_key = (new.credential, new.endpoint.base_url) == (old.credential, old.endpoint.base_url)
    return new.model_copy(update={"key_digest": old.key_digest}) if is_same_key else new


def _removed(config: ModelConfig) -> InputError:
    return InputError(
        f"The provider of {config.model} was removed. Choose another with --provider.", "provider"
    )

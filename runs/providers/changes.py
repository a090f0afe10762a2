"""How two configurations of a run's models differ, as a person reads it."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from runs.engine.agent.model_config import ModelConfig
from runs.engine.llm.prices import Price
from runs.engine.tools.services import bare_address
from runs.models import Run
from runs.options import RunOptions
from runs.providers.credentials import is_removed, stored_provider


@dataclass(frozen=True)
class Change:
    what: str
    before: str
    after: str
    # The keys of the run's models that it holds for. Empty when it holds for them all.
    roles: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.what} ({', '.join(self.roles)})" if self.roles else self.what

    def __str__(self) -> str:
        return f"{self.title}: was {self.before}, now {self.after}"


def is_same_route(one: ModelConfig, other: ModelConfig) -> bool:
    """Whether a request's id or sealed reasoning from the one means anything to the other."""
    return _route(one) == _route(other)


def differences(run: Run, options: RunOptions, configs: dict[str, ModelConfig]) -> list[Change]:
    roles: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for key, config in configs.items():
        before = _facts(run.model_configs.get(key, run.main_model), run.options)
        for what, after in _facts(config, options).items():
            if before[what] != after:
                roles[what, before[what], after].append(key)
    return [
        Change(*facts, roles=() if len(keys) == len(configs) else tuple(keys))
        for facts, keys in roles.items()
    ]


def _route(config: ModelConfig) -> tuple[str, ...]:
    # Another account at the same address cannot read what was sealed for this one.
    return config.endpoint.base_url, config.endpoint.api, config.model, config.credential


def _facts(config: ModelConfig, options: RunOptions) -> dict[str, str]:
    return {
        "Provider": _provider(config),
        "URL": bare_address(config.endpoint.base_url),
        "API": config.endpoint.api,
        "Model": config.model,
        "Service tier": options.service_tier or "the provider's usual one",
        "Price per million tokens": _price(config.price),
        "Context window": f"{config.window:,} tokens",
    }


def _provider(config: ModelConfig) -> str:
    if is_removed(config):
        return "one that was removed"
    if stored := stored_provider(config):
        return stored.name
    variable = config.credential.removeprefix("env:")
    return f"{config.endpoint.provider}, with {f'the key in {variable}' if variable else 'no key'}"


def _price(price: Price | None) -> str:
    if price is None:
        return "unknown"
    rates: dict[str, Decimal | None] = {
        "in": price.input,
        "out": price.output,
        "cached": price.cached,
    }
    return ", ".join(f"${r.normalize():f} {name}" for name, r in rates.items() if r is not None)

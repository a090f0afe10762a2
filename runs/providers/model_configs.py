"""Works out from a run's options which models it uses, where, and at what price."""

import os
from dataclasses import dataclass
from decimal import Decimal
from urllib.parse import urlsplit

from runs.engine.agent.model_config import MAIN, ModelConfig
from runs.engine.llm.apis import ADAPTERS
from runs.engine.llm.endpoints import Endpoint
from runs.engine.llm.presets import CUSTOM, PRESETS, Preset, clean_base_url
from runs.engine.llm.prices import Price
from runs.errors import InputError
from runs.loopback import LOOPBACK
from runs.models import Provider, ProviderModel
from runs.options import OFFLINE, RunOptions
from runs.providers.credentials import GENERAL_VARIABLE, bind

DEFAULT_PROVIDER = "doubleword"
DEFAULT_WINDOW = 128_000
OFFLINE_CONFIG = ModelConfig(
    model="bandit",
    endpoint=Endpoint(provider=OFFLINE, base_url="", api="responses"),
    price=Price(input=Decimal(0), output=Decimal(0)),
    window=DEFAULT_WINDOW,
)


@dataclass(frozen=True)
class Account:
    """A place to send requests, and the right to."""

    endpoint: Endpoint
    credential: str
    default_model: str = ""
    stored: Provider | None = None


def choose_models(options: RunOptions) -> dict[str, ModelConfig]:
    if options.provider == OFFLINE:
        return {MAIN: OFFLINE_CONFIG}
    account = find_account(options)
    if not (model := options.model or account.default_model):
        raise InputError("This provider has no default model. Name one with -m.", "model")
    models = {MAIN: model, "worker": options.worker_model, "verifier": options.verifier_model}
    return {role: make_config(account, name, options) for role, name in models.items() if name}


def find_account(options: RunOptions) -> Account:
    stored = Provider.objects.all()
    name = options.provider
    if not name and not options.base_url:
        name = stored[0].name if len(stored) == 1 else DEFAULT_PROVIDER
    if provider := next((provider for provider in stored if provider.name == name), None):
        if options.base_url:
            raise InputError(f"{name} has a URL of its own. Leave out --base-url.", "base_url")
        api = _api(options, PRESETS.get(provider.preset, CUSTOM), provider.api)
        endpoint = Endpoint.model_validate(
            {"provider": provider.preset or CUSTOM.name, "base_url": provider.base_url, "api": api}
        )
        return Account(endpoint, f"provider:{provider.pk}", provider.default_model, provider)

    if (preset := PRESETS.get(name.lower()) if name else CUSTOM) is None:
        known = ", ".join([*(provider.name for provider in stored), *PRESETS, OFFLINE])
        raise InputError(f"There is no provider {name!r}. Choose from: {known}.", "provider")
    url = clean_base_url(options.base_url) if options.base_url else preset.base_url
    # A preset's own key goes to its own URL and nowhere else.
    variable = GENERAL_VARIABLE if options.base_url else preset.key_variable
    may_be_open = preset.key_variable is None or urlsplit(url).hostname in LOOPBACK
    if may_be_open and not os.environ.get(GENERAL_VARIABLE):
        variable = None
    api = _api(options, preset, preset.api)
    endpoint = Endpoint.model_validate({"provider": preset.name, "base_url": url, "api": api})
    return Account(endpoint, f"env:{variable}" if variable else "", preset.default_model or "")


def make_config(account: Account, model: str, options: RunOptions) -> ModelConfig:
    price, window = _facts(account, model, options.service_tier)
    realtime_price = _facts(account, model, None)[0] if options.service_tier == "flex" else None
    if options.input_price is not None and options.output_price is not None:
        price = Price(
            input=options.input_price, output=options.output_price, cached=options.cached_price
        )
    factor = ADAPTERS[account.endpoint.api].cache_write_factor
    if price and factor and price.cache_write is None:
        price = price.model_copy(update={"cache_write": price.input * factor})
    return ModelConfig(
        model=model,
        endpoint=account.endpoint,
        credential=account.credential,
        price=price,
        realtime_price=realtime_price,
        window=options.context_window or window or DEFAULT_WINDOW,
        max_concurrent=account.stored.max_concurrent if account.stored else None,
    )


def require_keys(configs: dict[str, ModelConfig]) -> dict[str, ModelConfig]:
    return {name: bind(config) for name, config in configs.items()}


def require_prices(configs: dict[str, ModelConfig]) -> None:
    for config in configs.values():
        if config.price is None:
            raise InputError(
                f"A dollar budget needs a price, and none is known for {config.model}. Give "
                "--input-price and --output-price (dollars per million tokens), set them on the "
                "provider's page, or cap with --max-tokens.",
                "budget",
            )


def _api(options: RunOptions, preset: Preset, usual: str) -> str:
    is_queued = options.service_tier == "flex" or options.runs_in_background
    return options.api or (is_queued and preset.queued_api) or usual


def _facts(account: Account, model: str, tier: str | None) -> tuple[Price | None, int | None]:
    """The price and window: an admin's own figures, else the published ones."""
    # The price list takes half a second to load, which only a new run needs to pay.
    from runs.engine.llm.known_models import look_up

    published = look_up(account.endpoint, model, tier)
    rows = account.stored.overrides.filter(name=model) if account.stored else []
    by_tier = {row.service_tier: row for row in rows}
    exact, general = by_tier.get(tier or ""), by_tier.get("") or by_tier.get("default")
    price = _price(exact) or _price(general, upper_bound=tier == "flex") or published.price
    windows = [row.context_window for row in (exact, general) if row and row.context_window]
    return price, windows[0] if windows else published.window


def _price(row: ProviderModel | None, upper_bound: bool = False) -> Price | None:
    if row is None or row.input_price is None or row.output_price is None:
        return None
    return Price(
        input=row.input_price,
        output=row.output_price,
        cached=row.cached_price,
        upper_bound=upper_bound,
    )

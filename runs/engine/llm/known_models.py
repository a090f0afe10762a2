"""Prices and context windows from the data bundled with genai-prices, which is slow to import."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, Provider, TieredPrices

from runs.engine.llm.endpoints import Endpoint
from runs.engine.llm.presets import preset_for
from runs.engine.llm.prices import Price, Step

RATES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
}


@dataclass(frozen=True)
class ModelFacts:
    price: Price | None = None
    window: int | None = None


def look_up(endpoint: Endpoint, model: str, service_tier: str | None = None) -> ModelFacts:
    """What is known of this model at this provider. Another host's figures would be a guess."""
    for url in (endpoint.base_url, preset_for(endpoint).base_url):
        try:
            provider, info = get_snapshot().find_provider_model(model, None, None, url)
        except LookupError:
            continue
        window = info.context_window or _makers_window(model)
        return ModelFacts(_price(provider, info, service_tier), window)
    return ModelFacts()


def _makers_window(model: str) -> int | None:
    """For a host that lists `maker/model` and no window. A smaller one is learnt when it is met."""
    maker, _, name = model.lower().partition("/")
    try:
        return get_snapshot().find_provider_model(name, None, maker, None)[1].context_window
    except LookupError:
        return None


def _price(provider: Provider, info: ModelInfo, tier: str | None) -> Price | None:
    # A model can be borrowed from another provider's list, whose tiers do not come with it.
    listed = any(info is own for own in provider.models) and _has_tier(info, tier)
    if tier == "priority" and not listed and any(_has_tier(m, tier) for m in provider.models):
        return None  # This provider charges a premium for it, of unknown size.
    context = {"service_tier": tier} if tier and listed else None
    # Some prices follow the clock, and a run keeps one price: the dearest of the coming day.
    now = datetime.now(UTC)
    day = {_convert(info.get_prices(now + timedelta(hours=hour), context)) for hour in range(24)}
    prices = [price for price in day if price]
    if None in day:
        return None
    dearest = max(prices, key=lambda price: price.input + price.output)
    upper_bound = len(prices) > 1 or (tier == "flex" and not listed)
    return dearest.model_copy(update={"upper_bound": upper_bound})


def _has_tier(info: ModelInfo, tier: str | None) -> bool:
    return any(variant.when == {"service_tier": tier} for variant in info.price_variants or ())


def _convert(listed: ModelPrice) -> Price | None:
    if listed.input_mtok is None or listed.output_mtok is None:
        return None
    if listed.requests_kcount or listed.output_reasoning_mtok:
        return None  # A Price cannot express these charges, and would come out too low.
    rates = {ours: getattr(listed, theirs) for ours, theirs in RATES.items()}
    tiered = [rate for rate in rates.values() if isinstance(rate, TieredPrices)]
    starts = sorted({tier.start for rate in tiered for tier in rate.tiers})

    def rates_above(tokens: int) -> dict[str, Decimal | None]:
        return {name: _rate_above(rate, tokens) for name, rate in rates.items()}

    steps = [Step.model_validate({"above": start, **rates_above(start)}) for start in starts]
    return Price.model_validate({"steps": steps, **rates_above(0)})


def _rate_above(rate: Decimal | TieredPrices | None, tokens: int) -> Decimal | None:
    if not isinstance(rate, TieredPrices):
        return rate
    reached = [tier.price for tier in rate.tiers if tier.start <= tokens]
    return reached[-1] if reached else rate.base

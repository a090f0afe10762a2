from decimal import Decimal

import genai_prices
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.engine.llm.endpoints import Endpoint
from runs.engine.llm.known_models import ModelFacts, look_up
from runs.engine.llm.messages import Usage
from runs.engine.llm.presets import PRESETS
from runs.engine.llm.prices import Price, Step

STEPPED = Price(
    input="1",
    output="4",
    cached="0.1",
    cache_write="1.25",
    steps=[Step(above=500, input=2, output=3)],
)
counts = st.integers(0, 1000)


def at(provider):
    preset = PRESETS[provider]
    return Endpoint(provider=provider, base_url=preset.base_url, api=preset.api)


def test_cached_and_reasoning_tokens_are_not_charged_twice():
    usage = Usage(input_tokens=1_000_000, cached_tokens=400_000, output_tokens=500_000)
    usage.reasoning_tokens = 400_000
    assert Price(input=1, output=4, cached="0.1").cost(usage) == Decimal("2.64")
    assert Price(input=1, output=4).cost(usage) == 3
    assert Price(input=1, output=4, cached=0).cost(usage) == Decimal("2.6")


def test_a_price_survives_being_stored():
    assert Price.model_validate_json(STEPPED.model_dump_json()) == STEPPED


@settings(derandomize=True, deadline=None, database=None)
@given(st.builds(Usage, **dict.fromkeys(Usage.model_fields, counts)), counts, counts)
def test_no_call_costs_more_than_its_ceiling(usage, spare_input, spare_output):
    ceiling = STEPPED.ceiling(usage.input_tokens + spare_input, usage.output_tokens + spare_output)
    assert 0 <= STEPPED.cost(usage) <= ceiling


@pytest.mark.parametrize("tier", ["default", "flex", "priority"])
@pytest.mark.parametrize("input_tokens", [1000, 272_000, 272_001])
def test_costs_agree_with_the_price_list_across_tiers_and_steps(tier, input_tokens):
    counted = {"input_tokens": input_tokens, "output_tokens": 700, "cache_write_tokens": 200}
    theirs = genai_prices.calc_price(
        genai_prices.Usage(cache_read_tokens=300, **counted),
        "gpt-5.4",
        provider_id="openai",
        price_context={"service_tier": tier},
    )
    price = look_up(at("openai"), "gpt-5.4", tier).price
    assert price.cost(Usage(cached_tokens=300, **counted)) == theirs.total_price
    assert not price.upper_bound


def test_flex_without_a_price_of_its_own_is_an_upper_bound():
    realtime, priority, flex = (
        look_up(at("doubleword"), "moonshotai/Kimi-K2.6", tier).price
        for tier in (None, "priority", "flex")
    )
    assert realtime == priority == Price(input="0.95", output=4)
    assert flex == Price(input="0.95", output=4, upper_bound=True)


def test_a_price_that_follows_the_clock_is_taken_at_its_dearest():
    price = look_up(at("deepseek"), "deepseek-chat", None).price
    assert (price.input, price.upper_bound) == (Decimal("0.27"), True)


def test_a_model_is_found_by_url_or_behind_a_gateway():
    by_url = at("moonshot").model_copy(update={"provider": "custom"})
    behind_gateway = at("moonshot").model_copy(update={"base_url": "https://llm.example/v1"})
    for endpoint in (by_url, behind_gateway):
        assert look_up(endpoint, "kimi-k2.6", None).window == 262_144


def test_what_is_not_known_is_none():
    elsewhere = Endpoint(provider="custom", base_url="https://llm.example/v1", api="chat")
    assert look_up(elsewhere, "gpt-5.4", None) == ModelFacts(None, None)
    assert look_up(at("ollama"), "gpt-5.4", None) == ModelFacts(None, None)
    assert look_up(at("openai"), "no-such-model", "flex") == ModelFacts(None, None)
    assert look_up(at("openai"), "gpt-3.5-turbo", "priority").price is None


@pytest.mark.parametrize("provider", ["doubleword", "openrouter", "moonshot"])
def test_kimi_has_its_whole_window_at_every_host(provider):
    assert look_up(at(provider), PRESETS[provider].default_model).window == 262_144

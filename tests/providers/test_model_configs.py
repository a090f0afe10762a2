from decimal import Decimal

import pytest

from runs.engine.agent.model_config import MAIN
from runs.engine.llm.messages import Usage
from runs.models import Provider
from runs.options import RunOptions
from runs.providers.model_configs import choose_models

pytestmark = pytest.mark.django_db


def config(**options):
    return choose_models(RunOptions.parse({"path": ".", **options}))[MAIN]


@pytest.mark.parametrize("is_stored", [False, True])
def test_doubleword_is_spoken_to_in_chat_unless_calls_are_queued(is_stored):
    if is_stored:
        Provider.objects.create(
            name="dw", preset="doubleword", base_url="http://h/v1", api="chat", default_model="m"
        )
    asked = [
        {},
        {"background": True},
        {"service_tier": "flex"},
        {"background": True, "api": "chat"},
    ]
    apis = [config(**options).endpoint.api for options in asked]
    assert apis == ["chat", "responses", "responses", "chat"]


@pytest.mark.parametrize("own_prices", [{}, {"input_price": 3, "output_price": 15}])
def test_a_cache_write_on_messages_is_priced_and_reserved(own_prices):
    claude = config(provider="anthropic", model="claude-sonnet-4-5", **own_prices)
    written = Usage(input_tokens=100_000, cache_write_tokens=100_000)
    assert claude.endpoint.api == "messages"
    assert claude.cost(written) == claude.cost_ceiling(100_000, 0) == Decimal("0.375")

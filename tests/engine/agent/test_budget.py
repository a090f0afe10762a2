import random
from decimal import Decimal

import pytest

from runs.errors import InputError
from runs.execution import control
from tests.support.endpoint import Drop, error
from tests.support.swarm import drive, repeats


def bill(endpoint):
    return Decimal(endpoint.input_tokens + 2 * endpoint.output_tokens) / 10**6


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_the_endpoints_bill_never_passes_the_cap(seed, audit, model, endpoint):
    dice, lost = random.Random(seed), []
    fault_share = dice.choice([0, 0.3])

    def unreliable(role):
        def answer(prompt):
            reply, roll = role(prompt), dice.random()
            if roll >= fault_share:
                return reply
            if roll < fault_share / 2:
                return dice.choice([error(503, "Busy"), error(429, "Slow down"), Drop()])
            reply.lost = True
            lost.append(prompt)
            return reply

        return answer

    model.worker, model.verifier = unreliable(model.worker), unreliable(model.verifier)
    tokens = dice.randrange(500, 14_000)
    cap = {"max_tokens": tokens} if seed % 2 else {"budget": Decimal(tokens) / 10**6}
    run = audit(max_concurrent=dice.choice([1, 3, 64]), max_output_tokens=600, **cap)
    assert endpoint.input_tokens + endpoint.output_tokens <= cap.get("max_tokens", 10**9)
    assert bill(endpoint) <= cap.get("budget", 1)

    if run.status != "complete":
        assert run.status == "paused"
        control.resume(run, None, budget=1, max_tokens=10**7)
        assert drive(run).status == "complete"
    assert repeats(endpoint) == len(lost)


def test_a_dollar_cap_needs_a_price(queue_run):
    with pytest.raises(InputError, match="--input-price"):
        queue_run(budget=1, input_price=None, output_price=None)

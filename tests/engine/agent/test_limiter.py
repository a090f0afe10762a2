import asyncio
from decimal import Decimal

import pytest

from runs.engine.agent.budget import Amount, Budget
from runs.engine.agent.limiter import Limiter, Priority
from runs.engine.agent.shared_limit import Share


def share(percent):
    return Amount(percent, Decimal(percent))


async def settle():
    for _ in range(5):
        await asyncio.sleep(0)


@pytest.mark.parametrize("caps", [(100, None), (None, Decimal(100))], ids=["tokens", "dollars"])
@pytest.mark.parametrize("reading", [Priority.READING, Priority.READING_ON])
async def test_readers_leave_the_last_tenth_of_a_cap_to_verifiers(caps, reading):
    provider = Share(object())
    limiter = Limiter(8, Budget(*caps, Amount()), [provider])
    first = await limiter.enter(provider, share(85), reading)
    reader = asyncio.create_task(limiter.enter(provider, share(10), reading))
    await settle()
    assert not reader.done()
    verifier = asyncio.create_task(limiter.enter(provider, share(15), Priority.CHECKING))
    await settle()
    assert (verifier.done(), reader.done()) == (True, False)
    limiter.leave(first, share(20))
    await reader
    assert limiter.budget.committed == share(45)


async def test_a_reader_gets_the_reserve_when_nobody_else_wants_it():
    provider = Share(object())
    limiter = Limiter(8, Budget(100, None, share(85)), [provider])
    await limiter.enter(provider, share(15), Priority.READING)
    assert (limiter.budget.committed, limiter.halt) == (share(100), None)


async def test_a_full_provider_holds_up_only_its_own_calls():
    full, free = Share(object(), fixed=1), Share(object())
    limiter = Limiter(8, Budget(None, None, Amount()), [full, free])
    first = await limiter.enter(full, share(1), Priority.LEADING)
    second = asyncio.create_task(limiter.enter(full, share(1), Priority.LEADING))
    await limiter.enter(free, share(1), Priority.READING)
    assert not second.done()
    limiter.leave(first, share(1))
    assert (await second).share is full

import asyncio
from decimal import Decimal

import pytest

from runs.engine.agent.budget import Amount, Budget
from runs.engine.agent.limiter import Limiter, Priority


def share(percent):
    return Amount(percent, Decimal(percent))


async def settle():
    for _ in range(5):
        await asyncio.sleep(0)


@pytest.mark.parametrize("caps", [(100, None), (None, Decimal(100))], ids=["tokens", "dollars"])
@pytest.mark.parametrize("reading", [Priority.READING, Priority.READING_ON])
async def test_readers_leave_the_last_tenth_of_a_cap_to_verifiers(caps, reading):
    limiter = Limiter(8, Budget(*caps, Amount()))
    first = await limiter.enter(share(85), reading)
    reader = asyncio.create_task(limiter.enter(share(10), reading))
    await settle()
    assert not reader.done()
    verifier = asyncio.create_task(limiter.enter(share(15), Priority.CHECKING))
    await settle()
    assert (verifier.done(), reader.done()) == (True, False)
    limiter.leave(first, share(20))
    await reader
    assert limiter.budget.committed == share(45)


async def test_a_reader_gets_the_reserve_when_nobody_else_wants_it():
    limiter = Limiter(8, Budget(100, None, share(85)))
    await limiter.enter(share(15), Priority.READING)
    assert (limiter.budget.committed, limiter.halt) == (share(100), None)

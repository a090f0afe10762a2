"""Turns gaps into workers: what a plan left out, what failed, and each further pass."""

from runs.engine.agent.records import Agent, AgentState
from runs.engine.code.slices import cut
from runs.engine.code.spans import subtract
from runs.engine.swarm import prompts
from runs.engine.swarm.context import Swarm
from runs.engine.swarm.coverage import WORKER
from runs.engine.swarm.worker import Assignment, dispatch, slice_bytes, solo_bytes, take

ATTEMPTS = 2


async def sweep(swarm: Swarm, pass_number: int) -> None:
    for attempt in range(ATTEMPTS):
        await wait_for_workers(swarm)
        key = f"sweep/{pass_number}/{swarm.session.retry}/{attempt}"
        if swarm.ledger.find(Agent, key=f"{key}/0"):
            continue
        workers = swarm.ledger.find(Agent, role=WORKER)
        # A provider that refused these lines will refuse them again, until a person asks.
        refused = [
            span
            for worker in workers
            if worker.state == AgentState.REFUSED and worker.retry == swarm.session.retry
            for span in worker.spec.spans
        ]
        if not (gaps := subtract(swarm.coverage.gaps(pass_number), refused)):
            return
        wave = 1 + max((worker.wave for worker in workers), default=0)
        assignment = Assignment(
            key=key,
            name="sweep" if pass_number == 1 else f"pass {pass_number}",
            task=f"{prompts.SWEEP} (Wave {wave}.)",
            wave=wave,
            pass_number=pass_number,
            sweep=True,
        )
        # What failed once may go better in smaller pieces.
        limit = slice_bytes(swarm) // 2**attempt
        slices = cut(gaps, swarm.workspace, limit, variation=pass_number - 1, index=swarm.index)
        dispatch(swarm, assignment, slices)
    await wait_for_workers(swarm)


async def read_alone(swarm: Swarm) -> None:
    """The baseline: one agent, with as much of the scope as its window holds."""
    workers = swarm.ledger.find(Agent, role=WORKER)
    has_read = any(
        worker.state in (AgentState.OPEN, AgentState.DONE) or worker.retry == swarm.session.retry
        for worker in workers
    )
    if swarm.coverage.wanted and not has_read:
        spans = take(swarm, swarm.coverage.wanted, solo_bytes(swarm))
        key = f"solo/{swarm.session.retry}"
        dispatch(swarm, Assignment(key=key, name="solo", task=prompts.SWEEP, wave=1), [spans])
    await wait_for_workers(swarm)


async def wait_for_workers(swarm: Swarm) -> None:
    await swarm.session.wait_for(lambda: swarm.ledger.find(Agent, role=WORKER))

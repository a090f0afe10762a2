"""A swarm from start to end. Each step skips what the ledger shows to be done."""

from runs.engine.agent.probe import PROBE, Probe, probe_models
from runs.engine.agent.records import Agent
from runs.engine.agent.session import Session
from runs.engine.code.spans import count_lines
from runs.engine.swarm.context import Swarm, SwarmRole
from runs.engine.swarm.coverage import WORKER
from runs.engine.swarm.imported import Imported, file_imported
from runs.engine.swarm.inputs import SwarmInputs
from runs.engine.swarm.orchestrate import ORCHESTRATOR, Orchestrator, orchestrate
from runs.engine.swarm.records import Finding, Verification
from runs.engine.swarm.secrets import report_secrets
from runs.engine.swarm.sweep import read_alone, sweep, wait_for_workers
from runs.engine.swarm.synthesize import SYNTHESIZER, Synthesizer, synthesize
from runs.engine.swarm.units import dispatch_units
from runs.engine.swarm.verify import VERIFIER, Verifier, seat_verifiers, votes_on
from runs.engine.swarm.worker import Worker

ROLES: dict[str, type[SwarmRole]] = {
    ORCHESTRATOR: Orchestrator,
    WORKER: Worker,
    VERIFIER: Verifier,
    SYNTHESIZER: Synthesizer,
}


async def run_swarm(session: Session, inputs: SwarmInputs, imported: Imported) -> list[str]:
    """Returns how the run fell short: nothing, if it is complete."""
    swarm, ledger = Swarm(session, inputs), session.ledger
    starts_by_planning = swarm.brief.unit == "planned" and not swarm.options.solo
    has_earlier_work = bool(ledger.all(Agent)) or bool(ledger.all(Finding))
    # Only the orchestrator can begin without the index.
    if has_earlier_work or imported.claims or not starts_by_planning:
        await session.indexed()
    await file_imported(swarm, imported)
    for agent in ledger.all(Agent):
        if agent.is_open:
            is_probe = agent.role == PROBE
            session.start(Probe(agent, session) if is_probe else ROLES[agent.role](agent, swarm))
    await probe_models(session)
    for finding in ledger.all(Finding):
        seat_verifiers(swarm, finding)

    if swarm.options.solo:
        ledger.enter_stage("reading")
        await read_alone(swarm)
    else:
        if swarm.brief.unit != "planned":
            dispatch_units(swarm)
        ledger.enter_stage("reading" if ledger.find(Agent, role=WORKER) else "planning")
        await (orchestrate if swarm.brief.unit == "planned" else wait_for_workers)(swarm)
        await session.indexed()
        for pass_number in range(1, swarm.options.passes + 1):
            ledger.enter_stage("sweeping" if pass_number == 1 else f"pass {pass_number}")
            await sweep(swarm, pass_number)

    ledger.enter_stage("verifying")
    report_secrets(swarm)
    await _recheck_unreported(swarm)
    await session.wait_for(lambda: ledger.find(Agent, role=VERIFIER))
    if ledger.progress.lines_read:
        ledger.enter_stage("writing")
        await synthesize(swarm)
    return _shortfalls(swarm) + imported.shortfalls


async def _recheck_unreported(swarm: Swarm) -> None:
    """A worker's silence takes no claim off the list."""
    await swarm.ledger.committed()
    records = await swarm.inputs.unreported(await swarm.session.indexed())
    swarm.ledger.save(*records)
    for record in records:
        if isinstance(record, Finding):
            seat_verifiers(swarm, record)


def _shortfalls(swarm: Swarm) -> list[str]:
    ledger, shortfalls = swarm.ledger, []
    if unread := count_lines(swarm.coverage.unread()):
        failed = [worker for worker in ledger.find(Agent, role=WORKER) if worker.note]
        why = f" The last worker to fail: {failed[-1].note}" if failed else ""
        shortfalls.append(f"{unread:,} lines were not read.{why}")
    else:
        for pass_number in range(2, swarm.options.passes + 1):
            if missed := count_lines(swarm.coverage.gaps(pass_number)):
                shortfalls.append(f"Pass {pass_number} did not read {missed:,} lines.")
    # A verifier who cannot tell has still answered, so that leaves the run complete.
    unverified = [
        finding
        for finding in ledger.all(Finding)
        if finding.panel
        and finding.verification == Verification.UNVERIFIED
        and not finding.is_undecided
    ]
    if unverified:
        ties = sum(len(votes_on(swarm, finding)) == finding.panel for finding in unverified)
        tied = f", {ties:,} of them on a tied vote" if ties else ""
        shortfalls.append(f"Findings left unverified: {len(unverified):,}{tied}.")
    return shortfalls

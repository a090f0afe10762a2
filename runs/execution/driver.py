"""Claims a run, and drives it until it ends or has to stop."""

import asyncio
import logging
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.db import transaction

from runs.cases import matching
from runs.engine.agent.ledger import Ledger
from runs.engine.agent.limiter import Cause, Halt, Halted
from runs.engine.agent.records import Call, CallState, Record
from runs.engine.agent.session import Session
from runs.engine.code.workspace import Workspace
from runs.engine.llm.messages import Client
from runs.execution import control
from runs.execution.db_writer import DbWriter
from runs.execution.lease import Lease, LeaseLost, unowned
from runs.execution.pipelines import Pipeline, pipeline_for
from runs.execution.questions import unanswered
from runs.execution.remote_requests import cancel_remote_requests
from runs.execution.tables import read_records
from runs.library import memories
from runs.models import Run
from runs.providers.credentials import has_keys, open_clients
from runs.sources.snapshots import load_workspace

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.2
# How long a process that is leaving waits for the replies in flight.
GRACE_SECONDS = 2.5
ASKED: dict[str, Halt] = {
    Run.Desired.PAUSE: Halt(Cause.PAUSE, control.PAUSED),
    Run.Desired.CANCEL: Halt(Cause.CANCEL, control.CANCELLED),
}
STATUS_AFTER = {
    Cause.PAUSE: Run.Status.PAUSED,
    Cause.CANCEL: Run.Status.CANCELLED,
    Cause.SHUTDOWN: Run.Status.QUEUED,
    Cause.PROVIDER: Run.Status.PAUSED,
    Cause.CRASH: Run.Status.FAILED,
}


def claimable() -> list[int]:
    """The runs that a worker in this process could take up, oldest first."""
    waiting = unowned().filter(status__in=Run.ACTIVE, in_terminal=False).order_by("id")
    return [run.pk for run in waiting.only("frozen_cards") if has_keys(run)]


def drive(
    run_id: int,
    stop: threading.Event,
    in_terminal: bool = False,
    workspace: Workspace | None = None,
) -> None:
    """Returns at once if the run is not this process's to drive. `stop` makes it wind down.

    Pass the workspace if it is at hand, to save reading it back.
    """
    run = Run.objects.filter(pk=run_id).first()
    if run and has_keys(run) and (lease := Lease.claim(run_id, in_terminal)):
        with closing(DbWriter(lease)) as writer, suppress(LeaseLost):
            asyncio.run(Driver(writer, stop).drive(workspace))


@dataclass(frozen=True)
class Loaded:
    run: Run
    workspace: Workspace
    records: list[Record]
    clients: Mapping[str, Client]
    pipeline: Pipeline


class Driver:
    def __init__(self, writer: DbWriter, stop: threading.Event) -> None:
        self.writer, self.lease, self.stop = writer, writer.lease, stop

    async def drive(self, workspace: Workspace | None) -> None:
        try:
            loaded = await self.writer.do(partial(self._load, workspace))
            status, reason = await self._run_pipeline(loaded)
        except LeaseLost:
            raise
        except Exception as error:
            # Left as it is, the run would be taken up and fail again, for ever.
            logger.exception("Run %s failed", self.lease.run_id)
            status, reason = Run.Status.FAILED, f"An internal error: {error!r}. The log has more."
        await self.writer.do(partial(self._release, status, reason))

    def _load(self, workspace: Workspace | None) -> Loaded:
        run = Run.objects.select_related("snapshot", "source").get(pk=self.lease.run_id)
        workspace = workspace or load_workspace(run.snapshot)
        records = list(read_records(run))
        return Loaded(run, workspace, records, open_clients(run, workspace), pipeline_for(run))

    async def _run_pipeline(self, loaded: Loaded) -> tuple[Run.Status, str]:
        run, ledger = loaded.run, Ledger(self.writer, loaded.records)
        session = Session(
            run.options, run.model_configs, loaded.clients, loaded.workspace, ledger, run.retries
        )
        self._obey(run.desired, session)
        watchers = [asyncio.create_task(watch(session)) for watch in (self._beat, self._watch)]
        try:
            shortfalls = await _play(loaded.pipeline, session)
        finally:
            for watcher in watchers:
                watcher.cancel()
            await asyncio.gather(*(client.aclose() for client in loaded.clients.values()))
        return _outcome(session, shortfalls)

    async def _beat(self, session: Session) -> None:
        """Keep the lease, and hear what people want of the run."""
        renewed = 0.0
        try:
            while True:
                if time.monotonic() - renewed > min(2, settings.LEASE_SECONDS / 4):
                    await self.writer.do(self.lease.renew)
                    renewed = time.monotonic()
                self._obey(await self.writer.do(self.lease.desired), session)
                await asyncio.sleep(WATCH_SECONDS)
        except LeaseLost:
            session.limiter.close(Halt(Cause.SHUTDOWN))
            session.abandon()

    async def _watch(self, session: Session) -> None:
        """Apart from the heartbeat, which waits while the database is in trouble."""
        while not self.stop.is_set():
            if self.writer.trouble:
                reason = f"The database failed: {self.writer.trouble}. Nothing is lost. Resume."
                session.limiter.close(Halt(Cause.PAUSE, reason))
            await asyncio.sleep(WATCH_SECONDS / 2)
        session.limiter.close(Halt(Cause.SHUTDOWN))
        await asyncio.sleep(GRACE_SECONDS)
        self.writer.is_patient = False
        session.abandon()

    def _obey(self, desired: str, session: Session) -> None:
        if desired in ASKED:
            session.limiter.close(ASKED[desired])
        if desired == Run.Desired.CANCEL:
            session.abandon()

    def _release(self, status: Run.Status, reason: str) -> None:
        with transaction.atomic():
            self.lease.renew()
            # Whoever asked for a stop just as this process was leaving must still get it.
            if status == Run.Status.QUEUED and (halt := ASKED.get(self.lease.desired())):
                status, reason = STATUS_AFTER[halt.cause], halt.reason
            if status == Run.Status.WAITING:
                status, reason = self._unless_answered(reason)
            self.lease.release(status, reason)
            run = Run.objects.get(pk=self.lease.run_id)
            matching.settle(run)
            memories.keep(run)
        if status == Run.Status.CANCELLED:
            cancel_remote_requests(run)

    def _unless_answered(self, reason: str) -> tuple[Run.Status, str]:
        """An answer may have come while other agents were still at work."""
        if halt := ASKED.get(self.lease.desired()):
            return STATUS_AFTER[halt.cause], halt.reason
        is_asking = unanswered().filter(run_id=self.lease.run_id).exists()
        return (Run.Status.WAITING, reason) if is_asking else (Run.Status.QUEUED, "")


async def _play(pipeline: Pipeline, session: Session) -> list[str] | None:
    """How the run fell short, or None if it did not reach its end."""
    shortfalls = None
    try:
        shortfalls = await pipeline(session)
    except Halted:
        pass
    except Exception as error:
        session.crash(error)
    await session.wind_down()
    return shortfalls


def _outcome(session: Session, shortfalls: list[str] | None) -> tuple[Run.Status, str]:
    calls = session.ledger.all(Call)
    has_paid = any(call.reply or call.state == CallState.SENT for call in calls)
    if shortfalls is None:
        if not (halt := session.limiter.halt):
            return Run.Status.WAITING, "Waiting for a person to answer."
        failed = halt.cause == Cause.PROVIDER and not has_paid
        return Run.Status.FAILED if failed else STATUS_AFTER[halt.cause], halt.reason
    if not shortfalls:
        return Run.Status.COMPLETE, ""
    failed = bool(calls) and not has_paid
    return Run.Status.FAILED if failed else Run.Status.INCOMPLETE, " ".join(shortfalls)

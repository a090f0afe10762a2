"""Claims a run, and drives it until it ends or has to stop."""

import asyncio
import logging
import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

from django.db import Error

from runs.cases.concealing import conceal_earlier_cases
from runs.engine.agent.ledger import Ledger
from runs.engine.agent.limiter import Cause, Halt, Halted
from runs.engine.agent.records import Call, CallState, Record
from runs.engine.agent.session import Session
from runs.engine.code.workspace import Workspace
from runs.engine.llm.messages import Client
from runs.errors import InputError
from runs.execution.db_writer import DbWriter
from runs.execution.heartbeat import Heartbeat
from runs.execution.lease import Lease, LeaseLost, unowned
from runs.execution.live_calls import Publisher
from runs.execution.pipelines import Play, pipeline_for
from runs.execution.prepare import can_prepare_here, prepare
from runs.execution.stopping import ASKED, STATUS_AFTER, release
from runs.execution.tables import read_records
from runs.models import Run
from runs.outages import Kind, outage_in
from runs.providers.credentials import has_keys, open_clients
from runs.sources.indexing import ParsingAhead
from runs.sources.never_send import barred
from runs.sources.secrets import as_sent, secrets_of
from runs.sources.snapshots import load_workspace

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.1
# How long a process that is leaving waits for the replies in flight.
GRACE_SECONDS = 2.5


def claimable() -> list[int]:
    """The runs that a worker in this process could take up, oldest first."""
    waiting = unowned().filter(status__in=Run.ACTIVE, in_terminal=False).order_by("id")
    return [run.pk for run in waiting.only("frozen_cards", "submission") if _is_ours(run)]


def _is_ours(run: Run) -> bool:
    return has_keys(run) and can_prepare_here(run)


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
    if run and _is_ours(run) and (lease := Lease.claim(run_id, in_terminal)):
        with Heartbeat(lease) as heartbeat, closing(DbWriter(lease)) as writer, suppress(LeaseLost):
            asyncio.run(Driver(writer, heartbeat, stop).drive(workspace))


@dataclass(frozen=True)
class LoadedRun:
    run: Run
    workspace: Workspace
    records: list[Record]
    clients: Mapping[str, Client]
    play: Play


class Interrupted(Exception):
    """The run was asked to stop, or its process is leaving, before it was prepared."""


class Driver:
    def __init__(self, writer: DbWriter, heartbeat: Heartbeat, stop: threading.Event) -> None:
        self.writer, self.heartbeat, self.stop = writer, heartbeat, stop
        self.lease = writer.lease
        self.publisher = Publisher(writer)

    async def drive(self, workspace: Workspace | None) -> None:
        patience = asyncio.create_task(self._limit_patience())
        try:
            await self._drive(workspace)
        finally:
            patience.cancel()

    async def _limit_patience(self) -> None:
        """A process that is leaving does not wait for the database for ever."""
        while not self.stop.is_set():  # noqa: ASYNC110 (another thread sets it)
            await asyncio.sleep(WATCH_SECONDS)
        await asyncio.sleep(GRACE_SECONDS)
        self.writer.is_patient = False

    async def _drive(self, workspace: Workspace | None) -> None:
        try:
            with closing(ParsingAhead()) as ahead:
                loaded = await self.writer.do(partial(self._load, workspace, ahead))
                status, reason = await self._run(loaded)
        except LeaseLost:
            logger.warning("Run %s is no longer this process's to drive.", self.lease.run_id)
            raise
        except Interrupted:
            status, reason = Run.Status.QUEUED, ""
        except InputError as error:
            status, reason = Run.Status.FAILED, str(error)
        except Exception as error:
            if outage_in(error):
                # The writer has given up. The run is taken up again like one whose process died.
                raise
            # Left as it is, the run would be taken up and fail again, for ever.
            logger.exception("Run %s failed", self.lease.run_id)
            status, reason = Run.Status.FAILED, f"An internal error: {error!r}. The log has more."
        await self.publisher.clear()
        await self.writer.do(partial(release, self.lease, status, reason))

    def _load(self, workspace: Workspace | None, ahead: ParsingAhead) -> LoadedRun:
        runs = Run.objects.select_related("snapshot", "source")
        if not (run := runs.get(pk=self.lease.run_id)).is_prepared:
            workspace = self._prepare(run, ahead)
            run = runs.get(pk=run.pk)
        if not workspace:
            conceal_earlier_cases(run.source)
            workspace = as_sent(load_workspace(run.snapshot), secrets_of(run), run.options)
        if paths := barred(workspace.paths, run.options, run.source):
            raise InputError(
                f"{min(paths)} has been marked as never sent since this run read it. "
                "Start a new run."
            )
        records, clients = list(read_records(run)), open_clients(run, workspace)
        play = pipeline_for(run).load(self.writer, workspace)
        return LoadedRun(run, workspace, records, clients, play)

    def _prepare(self, run: Run, ahead: ParsingAhead) -> Workspace:
        try:
            return prepare(run, self.lease, checkpoint=self._checkpoint, ahead=ahead)
        except Error as error:
            outage = outage_in(error)
            if not outage or outage.kind in (Kind.AWAY, Kind.LOCKED):
                raise
            # Trying on would clone it, and fill the disk for every other run, again and again.
            raise InputError(
                f"{outage.kind.past}, so the source was not stored and nothing was spent. "
                f"{outage.kind.remedy}"
            ) from error

    def _checkpoint(self) -> None:
        if self.heartbeat.is_lost:
            raise LeaseLost
        if self.stop.is_set() or self.heartbeat.desired in ASKED:
            raise Interrupted

    async def _run(self, loaded: LoadedRun) -> tuple[Run.Status, str]:
        run, ledger = loaded.run, Ledger(self.writer, loaded.records)
        session = Session(
            run.options, run.model_configs, loaded.clients, loaded.workspace, ledger, run.retries
        )
        session.caller.on_delta = self.publisher.hear
        session.caller.shortage_for = self.writer.charger.shortages.get
        # Before the agents hear of it, who would take it for a crash.
        self.writer.on_lease_lost = partial(session.limiter.close, Halt(Cause.SHUTDOWN))
        _obey(run.desired, session)
        watcher = asyncio.create_task(self._watch(session))
        try:
            with self.publisher.publishing():
                shortfalls = await _play(loaded.play, session)
        finally:
            watcher.cancel()
            await asyncio.gather(*(client.aclose() for client in loaded.clients.values()))
        return _outcome(session, shortfalls)

    async def _watch(self, session: Session) -> None:
        """Pass on to the session what people, the database and this process want of it."""
        while not (self.stop.is_set() or self.heartbeat.is_lost):
            _obey(self.heartbeat.desired, session)
            if self.writer.trouble:
                reason = f"{self.writer.trouble.kind.past}. Nothing is lost. Resume."
                session.limiter.close(Halt(Cause.PAUSE, reason))
            await asyncio.sleep(WATCH_SECONDS)
        session.limiter.close(Halt(Cause.SHUTDOWN))
        if not self.heartbeat.is_lost:
            await asyncio.sleep(GRACE_SECONDS)
        self.writer.is_patient = False
        session.abandon()


def _obey(desired: str, session: Session) -> None:
    if desired in ASKED:
        session.limiter.close(ASKED[desired])
    if desired == Run.Desired.CANCEL:
        session.abandon()


async def _play(play: Play, session: Session) -> list[str] | None:
    """How the run fell short, or None if it did not reach its end."""
    shortfalls = None
    try:
        shortfalls = await play(session)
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

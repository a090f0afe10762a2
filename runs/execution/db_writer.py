"""A running run's way to the database: one thread, which keeps the event loop free of it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from django.db import Error, connections, transaction

from runs.cases import matching
from runs.engine.agent.records import Agent, Call, Progress, Record, ToolCall
from runs.engine.swarm.records import Finding, Result, Verdict
from runs.execution.charging import Charger
from runs.execution.events import announce
from runs.execution.lease import Lease, LeaseLost
from runs.execution.tables import PROGRESS_FIELDS, Rows, as_rows, write_rows
from runs.models.storable import storable
from runs.outages import Outage, outage_in

logger = logging.getLogger(__name__)

T = TypeVar("T")

RETRY_SECONDS = 1.0
# The event that a change to each kind of record makes, and the field that names its subject.
SUBJECTS: dict[type[Record], tuple[str, str]] = {
    Agent: ("agent", "id"),
    Call: ("agent", "agent_id"),
    ToolCall: ("agent", "agent_id"),
    Finding: ("finding", "id"),
    Result: ("finding", "finding_id"),
    Verdict: ("finding", "finding_id"),
}


class DbWriter:
    """While the database cannot be written, it holds what it has and keeps trying."""

    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        # Why the database last failed, if it ever did.
        self.trouble: Outage | None = None
        self.is_patient = True
        self.on_lease_lost: Callable[[], object] = lambda: None
        self.charger = Charger(lease.run_id)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=f"run-{lease.run_id}")

    def commit(self, records: Sequence[Record]) -> Awaitable[None]:
        return self.do(partial(self._write, as_rows(records)))

    async def do(self, work: Callable[[], T]) -> T:
        loop = asyncio.get_running_loop()
        while True:
            try:
                return await loop.run_in_executor(self._thread, work)
            except LeaseLost:
                self.on_lease_lost()
                raise
            except Error as error:
                if not (self.is_patient and (outage := outage_in(error))):
                    raise
                if not self.trouble:
                    logger.warning(
                        "%s (%s). Run %s holds what it has until that can be written.",
                        outage.kind.present,
                        outage.detail,
                        self.lease.run_id,
                    )
                self.trouble = outage
            await loop.run_in_executor(self._thread, connections.close_all)
            await asyncio.sleep(RETRY_SECONDS)

    def close(self) -> None:
        self._thread.submit(connections.close_all)
        self._thread.shutdown()

    @transaction.atomic
    def _write(self, rows: Rows) -> None:
        run_id = self.lease.run_id
        progress = {name: row[name] for row in rows.get(Progress, []) for name in PROGRESS_FIELDS}
        self.lease.renew(**storable(progress))
        if Call in rows:
            rows = rows | {Call: self.charger.charge(rows[Call])}
        write_rows(run_id, rows)
        if Finding in rows:
            matching.attach(run_id, [row["id"] for row in rows[Finding]])
        subjects = [
            f"{subject}:{row[field]}"
            for kind, (subject, field) in SUBJECTS.items()
            for row in rows.get(kind, [])
            if row[field]
        ]
        announce(run_id, dict.fromkeys(["run"] * bool(progress) + subjects))

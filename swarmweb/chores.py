"""What every worker does by the clock. Each chore must be safe for many workers to do at once."""

import logging
import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple

from django.db import close_old_connections

from runs import outbox
from runs.execution import notifications, submit, tasks
from runs.outages import outage_in
from runs.scanners.uploads import forget_old_uploads
from runs.storage.pruning import apply_retention
from runs.watching import deliveries, digests, read_shares
from runs.watching.reviews import polling, updates
from runs.watching.scheduler import start_due_runs

logger = logging.getLogger(__name__)


class Chore(NamedTuple):
    # To follow "Cannot".
    purpose: str
    seconds: float
    do: Callable[[], object]


def chores(threads: int) -> Iterable[Chore]:
    # Never rely on one message: ask again for the runs that nobody drives.
    yield Chore("look for waiting runs", 1.5, lambda: tasks.rewake(threads))
    yield Chore("forget half-stored runs", 5, submit.forget_abandoned)
    yield Chore("count the lines read", 2, read_shares.recount_changed)
    yield Chore("start scheduled runs", 3, start_due_runs)
    yield Chore("look at pull requests", 2, polling.poll_due)
    yield Chore("follow the reviews", 2, updates.queue_updates)
    yield Chore("send from the outbox", 2, lambda: outbox.send_due(deliveries.HANDLERS))
    yield Chore("warn of monthly caps", 30, notifications.warn_of_caps)
    yield Chore("forget old uploads", 3600, forget_old_uploads)
    yield Chore("queue the weekly digests", 300, digests.put_digests)
    yield Chore("prune old runs", 600, apply_retention)


def start(threads: int) -> None:
    """Each has a thread of its own, so that a slow one holds no other up."""
    for chore in chores(threads):
        threading.Thread(target=_repeat, args=[chore], name=chore.purpose, daemon=True).start()


def _repeat(chore: Chore) -> None:
    while not tasks.stop.is_set():
        try:
            chore.do()
        except Exception as error:
            # The database may come back.
            logger.warning("Cannot %s: %s", chore.purpose, outage_in(error) or error)
            close_old_connections()
        tasks.stop.wait(chore.seconds)

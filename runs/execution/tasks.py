"""The one Celery task, and the wake-ups that start it."""

import logging
import threading
from functools import partial

from celery import shared_task
from django.db import close_old_connections, transaction

from runs.execution import driver
from runs.models import Run

logger = logging.getLogger(__name__)

REWAKE_SECONDS = 1.5

# Set when this process is shutting down. Its runs wind down and wait for the next worker.
stop = threading.Event()
_busy_threads: set[int] = set()


# The name is the one that wake-ups already in a broker carry.
@shared_task(name="runs.tasks.drive")
def drive(run_id: int) -> None:
    if stop.is_set():
        return
    _busy_threads.add(threading.get_ident())
    try:
        driver.drive(run_id, stop)
    finally:
        _busy_threads.discard(threading.get_ident())


def wake(run: Run) -> None:
    """Tell the workers about a run. If the broker is down, they find it when it is back."""
    transaction.on_commit(partial(_send, run.pk))


def rewake_until_stopped(threads: int) -> None:
    """Never rely on one message: ask again for the runs that nobody drives."""
    while not stop.is_set():
        try:
            rewake(threads)
        except Exception as error:
            # The database may come back, and orphaned runs depend on this loop.
            logger.warning("Cannot look for waiting runs: %s", error)
            close_old_connections()
        stop.wait(REWAKE_SECONDS)


def rewake(threads: int) -> None:
    """Send only as many wake-ups as this worker has threads to spare."""
    if spare := threads - len(_busy_threads):
        for run_id in driver.claimable()[:spare]:
            _send(run_id)


def _send(run_id: int) -> None:
    try:
        drive.delay(run_id)
    except Exception as error:
        # Each transport raises errors of its own, and none of them harms the stored run.
        logger.warning("Run %s is waiting for the broker: %s", run_id, error)

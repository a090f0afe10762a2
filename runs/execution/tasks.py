"""The one Celery task, and a worker's search for runs that nobody drives."""

import threading

from celery import shared_task
from django.db import connections

from runs.execution import driver
from runs.execution.lease import knock
from runs.execution.wake import DRIVE_TASK, send_wake_up
from runs.models import Run

# How long an owner whose lease has lapsed is given to renew it.
ANSWER_SECONDS = 2

# Set when this process is shutting down. Its runs wind down and wait for the next worker.
stop = threading.Event()
_busy_threads: set[int] = set()


@shared_task(name=DRIVE_TASK)
def drive(run_id: int) -> None:
    if stop.is_set():
        return
    _busy_threads.add(threading.get_ident())
    try:
        has_owner = Run.objects.filter(pk=run_id, lease_expires__isnull=False).exists()
        if not has_owner or (knock(run_id) and not stop.wait(ANSWER_SECONDS)):
            driver.drive(run_id, stop)
    finally:
        _busy_threads.discard(threading.get_ident())
        connections.close_all()


def rewake(threads: int) -> None:
    """Send only as many wake-ups as this worker has threads to spare."""
    if spare := threads - len(_busy_threads):
        for run_id in driver.claimable()[:spare]:
            send_wake_up(run_id)

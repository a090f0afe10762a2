"""A Celery worker that drives runs, one to a thread."""

from typing import Any

from celery.signals import setup_logging, worker_ready, worker_shutting_down

from runs.execution import tasks
from swarmweb import chores
from swarmweb.celery import app
from swarmweb.processes import GRACE_SECONDS, exit_within


def work(threads: int) -> int:
    """Work until a signal says to stop, and return the exit status."""

    @setup_logging.connect(weak=False)
    def keep_our_logging(**_: Any) -> None:
        """Celery leaves logging alone if this signal has a receiver."""

    @worker_ready.connect(weak=False)
    def start_chores(**_: Any) -> None:
        chores.start(threads)

    @worker_shutting_down.connect(weak=False)
    def wind_runs_down(**_: Any) -> None:
        tasks.stop.set()
        exit_within(GRACE_SECONDS)

    worker = app.Worker(
        pool_cls="threads",
        concurrency=threads,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    worker.start()
    return worker.exitcode or 0

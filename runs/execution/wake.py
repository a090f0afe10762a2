"""Tells the workers that a run waits. The database decides; a message only saves them time."""

import logging
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string

from runs.models import Run

logger = logging.getLogger(__name__)

# The name that wake-ups already in a broker carry.
DRIVE_TASK = "runs.tasks.drive"


def wake(run: Run) -> None:
    """If the broker is down, the workers find the run when it is back."""
    if not run.in_terminal:
        transaction.on_commit(partial(send_wake_up, run.pk))


def send_wake_up(run_id: int) -> None:
    # Slow to import, and a terminal has no use for it.
    app = import_string(settings.WAKE_UP_APP)
    try:
        app.send_task(DRIVE_TASK, [run_id], ignore_result=True)
    except Exception as error:
        # Each transport raises errors of its own, and none of them harms the stored run.
        logger.warning("Run %s is waiting for the broker: %s", run_id, error)

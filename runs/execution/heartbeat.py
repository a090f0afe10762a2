"""Keeps a run's lease on a thread of its own, however long the run's other work takes."""

import logging
import threading
import time
from typing import Self

from django.conf import settings
from django.db import Error, connections

from runs.execution.lease import Lease, LeaseLost
from runs.models import Run

logger = logging.getLogger(__name__)

LISTEN_SECONDS = 0.2


class Heartbeat:
    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        # What people last wanted of the run, and whether another process has it now.
        self.desired: str = Run.Desired.RUN
        self.is_lost = False
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="heartbeat", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._thread.join()

    def _beat(self) -> None:
        renewed = time.monotonic()
        while not (self.is_lost or self._leaving.wait(LISTEN_SECONDS)):
            try:
                self.desired = self.lease.desired()
                if time.monotonic() - renewed > min(2, settings.LEASE_SECONDS / 4):
                    self.lease.renew()
                    renewed = time.monotonic()
            except LeaseLost:
                self.is_lost = True
            except Error as error:
                # The run's writer meets the same trouble, and reports it.
                logger.debug("Run %s missed a heartbeat: %s", self.lease.run_id, error)
                connections.close_all()
        connections.close_all()

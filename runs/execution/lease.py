"""The database decides who drives a run. Every write proves that it still holds the lease."""

import time
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Self

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from runs.execution.events import announce
from runs.models import Run
from runs.models.runs import RunQuerySet


class LeaseLost(Exception):
    """Another process has the run now, or it was deleted. Write nothing more."""


def unowned() -> RunQuerySet:
    # By the database's clock, which all machines share.
    return Run.objects.filter(Q(lease_expires=None) | Q(lease_expires__lte=Now()))


def knock(run_id: int) -> bool:
    """Whether the run's lease has lapsed. It is a write, to prove that the owner could write too.

    An outage lapses every lease, and an owner that lives may be holding replies.
    """
    lapsed = Run.objects.filter(pk=run_id, in_terminal=False, lease_expires__lte=Now())
    return bool(lapsed.update(lease_expires=Now()))


@dataclass
class Lease:
    run_id: int
    epoch: int
    seconds_before: float
    claimed_at: float = field(default_factory=time.monotonic)

    @classmethod
    @transaction.atomic
    def claim(cls, run_id: int, in_terminal: bool) -> Self | None:
        free = unowned().filter(pk=run_id, status__in=Run.ACTIVE, in_terminal=in_terminal)
        if not free.update(
            lease_epoch=F("lease_epoch") + 1,
            lease_expires=_expiry(),
            status=Run.Status.RUNNING,
            status_since=timezone.now(),
            reason="",
        ):
            return None
        announce(run_id)
        return cls(run_id, *Run.objects.values_list("lease_epoch", "seconds").get(pk=run_id))

    def renew(self, **changes: Any) -> None:
        """Extend the lease and change the run, or raise LeaseLost."""
        seconds = self.seconds_before + time.monotonic() - self.claimed_at
        changes = {"lease_expires": _expiry(), "seconds": seconds, **changes}
        if not self._held().update(**changes):
            raise LeaseLost

    def desired(self) -> str:
        if (desired := self._held().values_list("desired", flat=True).first()) is None:
            raise LeaseLost
        return desired

    @transaction.atomic
    def release(self, status: Run.Status, reason: str) -> None:
        self.renew(lease_expires=None, status=status, status_since=timezone.now(), reason=reason)
        announce(self.run_id)

    def _held(self) -> QuerySet[Run]:
        # A heartbeat that comes just after the release must not take the run back.
        held = Run.objects.filter(pk=self.run_id, lease_epoch=self.epoch)
        return held.filter(lease_expires__isnull=False)


def _expiry() -> Any:
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)

"""What leaves the site is stored with the event that causes it, and sent later by any worker.

A worker that dies between sending and recording it leaves the row to be sent again, so a
handler whose work must not be repeated should look before it writes.
"""

import logging
import threading
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from django.db import Error, connection
from django.db.models import Min, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from runs.models import Delivery
from runs.outages import patiently

logger = logging.getLogger(__name__)

# A handler must end well within this.
LEASE = timedelta(minutes=5)
FIRST_WAIT_SECONDS = 15
LONGEST_WAIT_SECONDS = 3600
MAX_ERROR_CHARS = 500
UNEXPECTED = "Swarmweb failed while sending this. The worker's log says why."

Handlers = Mapping[str, Callable[[Delivery], None]]


class TryLater(Exception):
    """A handler's failure, in words for a page. With no `seconds`, each wait doubles."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


class GiveUp(Exception):
    """This delivery can never succeed, and must not hold up those behind it."""


def put(kind: str, key: str, destination: str, payload: Mapping[str, Any]) -> None:
    """Call it in the event's transaction. A key that was put before is ignored."""
    delivery = Delivery(kind=kind, key=key, destination=destination, payload=payload)
    Delivery.objects.bulk_create([delivery], ignore_conflicts=True)


def waiting(destination: str) -> QuerySet[Delivery]:
    return Delivery.objects.filter(destination=destination, done_at=None)


def retry_now(destination: str) -> None:
    waiting(destination).update(retry_at=None)


def send_due(handlers: Handlers) -> list[threading.Thread]:
    """Each destination gets a thread, so that one which hangs holds no other up."""
    threads = []
    for delivery in list(due().filter(kind__in=handlers)):
        if claim(delivery):
            threads.append(threading.Thread(target=_drain, args=[delivery, handlers], daemon=True))
            threads[-1].start()
    return threads


def due() -> QuerySet[Delivery]:
    """The first of each destination, unless it must wait or that destination is being sent to."""
    undone = Delivery.objects.filter(done_at=None).order_by()
    firsts = undone.values("destination").annotate(first=Min("pk")).values("first")
    busy = undone.filter(lease_expires__gt=Now()).values("destination")
    is_time = Q(retry_at=None) | Q(retry_at__lte=Now())
    return undone.filter(is_time, pk__in=firsts).exclude(destination__in=busy)


def claim(delivery: Delivery) -> bool:
    """Of all the workers that read this row as due, one gets it."""
    as_read = _unchanged(delivery)
    delivery.attempts += 1
    return bool(as_read.update(attempts=delivery.attempts, lease_expires=Now() + LEASE))


def attempt(delivery: Delivery, handlers: Handlers) -> None:
    """Send a claimed delivery, and record how that went."""
    try:
        handlers[delivery.kind](delivery)
    except TryLater as error:
        _postpone(delivery, str(error), error.seconds)
    except GiveUp as error:
        _release(delivery, str(error), done_at=timezone.now())
    except Exception:
        logger.exception("Cannot send %s", delivery)
        _postpone(delivery, UNEXPECTED)
    else:
        _release(delivery, "", done_at=timezone.now())


def _drain(first: Delivery, handlers: Handlers) -> None:
    following = due().filter(destination=first.destination, kind__in=handlers)
    try:
        attempt(first, handlers)
        while (delivery := following.first()) and claim(delivery):
            attempt(delivery, handlers)
    except Error:
        logger.exception("Cannot go on sending to %s", first.destination)
    finally:
        connection.close()


def _postpone(delivery: Delivery, error: str, seconds: float | None = None) -> None:
    if seconds is None:
        seconds = min(FIRST_WAIT_SECONDS * 2 ** (delivery.attempts - 1), LONGEST_WAIT_SECONDS)
    _release(delivery, error, retry_at=Now() + timedelta(seconds=seconds))


def _release(delivery: Delivery, error: str, **columns: Any) -> None:
    shown = error.replace("\0", "")[:MAX_ERROR_CHARS]
    # What was sent and not recorded would be sent again.
    patiently(lambda: _unchanged(delivery).update(lease_expires=None, error=shown, **columns))


def _unchanged(delivery: Delivery) -> QuerySet[Delivery]:
    return Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts, done_at=None)

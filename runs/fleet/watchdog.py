"""Restarts a member that runs but does not answer. supervisord sees only one that ends."""

import time
from collections import Counter
from contextlib import suppress

from django.db import InterfaceError, OperationalError, close_old_connections

from runs.fleet import health, logs, supervisor
from runs.models import FleetMember

PAUSE_SECONDS = 3
PATIENCE_SECONDS = 5
MAX_MISSES = 3


def watch() -> None:
    misses: Counter[str] = Counter()
    while True:
        time.sleep(PAUSE_SECONDS)
        close_old_connections()
        # The database may come back.
        with suppress(OperationalError, InterfaceError):
            misses = check(misses)


def check(earlier: Counter[str]) -> Counter[str]:
    """One round. It takes and gives how many checks in a row each member has missed."""
    running = [name for name, state in supervisor.states().items() if state == "RUNNING"]
    members = list(FleetMember.objects.filter(name__in=running))
    misses: Counter[str] = Counter()
    for member, answers in zip(members, health.answering(members, PATIENCE_SECONDS), strict=True):
        if answers:
            continue
        if (missed := earlier[member.name] + 1) < MAX_MISSES:
            misses[member.name] = missed
        else:
            logs.warn(member, f"It missed {missed} health checks in a row, so it is restarted.")
            supervisor.revive(member)
    return misses

"""The database's size, and giving its free pages back to the disk."""

import time
from pathlib import Path
from typing import Any

from django.db import OperationalError, connection

from runs.models import Run

# SQLite's number for the mode in which a file can shrink a few pages at a time.
INCREMENTAL = 2
PAGES_A_STEP = 2000
# Longer than the 0.1 s that a waiting writer sleeps between its attempts.
SECONDS_BETWEEN_STEPS = 0.12
# So little is rewritten too quickly to hold anything up.
QUICKLY_REWRITTEN_BYTES = 50_000_000

ON_POSTGRESQL = (
    "PostgreSQL reuses the space once autovacuum has run, and its files seldom shrink. To shrink "
    "them, stop Swarmweb and run VACUUM FULL."
)
REUSED = "New runs will use the freed space."


def size() -> int:
    if connection.vendor == "postgresql":
        return int(_ask("SELECT pg_database_size(current_database())"))
    files = (Path(f"{connection.settings_dict['NAME']}{end}") for end in ("", "-wal"))
    return sum(file.stat().st_size for file in files if file.exists())


def give_back(may_take_long: bool) -> str:
    """Why the disk did not get all of it, if that is so. Call it outside any transaction."""
    if connection.vendor == "postgresql":
        return ON_POSTGRESQL
    if _ask("PRAGMA auto_vacuum") == INCREMENTAL:
        _shrink_in_steps()
    elif why := _rewrite(may_take_long):
        return why
    # The file shrinks only when the log is written back. Writers wait for that, so be brief.
    patience = _ask("PRAGMA busy_timeout")
    _ask("PRAGMA busy_timeout = 500")
    try:
        is_busy = all(_checkpoint() for _ in range(5))
    finally:
        _ask(f"PRAGMA busy_timeout = {patience}")
    return "Another process is reading the database. Prune again to shrink it." if is_busy else ""


def _checkpoint() -> bool:
    """Whether a reader was in the way."""
    if is_busy := bool(_ask("PRAGMA wal_checkpoint(TRUNCATE)")):
        time.sleep(SECONDS_BETWEEN_STEPS)
    return is_busy


def _shrink_in_steps() -> None:
    for step in range(0, _ask("PRAGMA freelist_count"), PAGES_A_STEP):
        time.sleep(SECONDS_BETWEEN_STEPS if step else 0)
        with connection.wrap_database_errors:
            # `execute` would stop after the first page.
            connection.connection.executescript(f"PRAGMA incremental_vacuum({PAGES_A_STEP})")


def _rewrite(may_take_long: bool) -> str:
    """Needed once, to change the file's mode. Nobody else can write meanwhile."""
    used = (_ask("PRAGMA page_count") - _ask("PRAGMA freelist_count")) * _ask("PRAGMA page_size")
    is_at_work = any(run.is_owned for run in Run.objects.filter(status=Run.Status.RUNNING))
    if used > QUICKLY_REWRITTEN_BYTES and (is_at_work or not may_take_long):
        return (
            "The file must be rewritten once before it can shrink, and that would hold up the "
            f"runs at work. Prune again when none is running. {REUSED}"
        )
    try:
        _ask(f"PRAGMA auto_vacuum = {INCREMENTAL}")
        _ask("VACUUM")
    except OperationalError as error:
        _checkpoint()
        return (
            f"The file could not be rewritten: {error}. That needs free room for twice its "
            f"contents. Make room, and prune again. {REUSED}"
        )
    return ""


def _ask(sql: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        rows = cursor.fetchall()
    return rows[0][0] if rows else None

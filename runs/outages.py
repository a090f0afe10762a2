"""Tells a database that is locked, full or away from a fault of ours, and words it."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple, TypeVar

from django import db

logger = logging.getLogger(__name__)

T = TypeVar("T")

# How long work that holds no reply waits for the database to come back.
PATIENCE_SECONDS = 60
RETRY_SECONDS = 0.5


class Kind(Enum):
    """What is wrong, what was wrong, and what to do."""

    LOCKED = (
        "The database is locked by other work",
        "The database was locked by other work",
        "Try again in a moment.",
    )
    FULL = (
        "The database's disk is full",
        "The database's disk was full",
        "Make room on that disk, then try again.",
    )
    UNWRITABLE = (
        "The database cannot be written",
        "The database could not be written",
        "Check its disk and that it is not read-only, then try again.",
    )
    AWAY = (
        "The database cannot be reached",
        "The database could not be reached",
        "Check that it is running, then try again.",
    )

    def __init__(self, present: str, past: str, remedy: str) -> None:
        self.present, self.past, self.remedy = present, past, remedy

    def __str__(self) -> str:
        return f"{self.present}. {self.remedy}"


class Outage(NamedTuple):
    kind: Kind
    # The database's own words may name its host and user, so they are for terminals and logs.
    detail: str

    def __str__(self) -> str:
        return f"{self.kind.present} ({self.detail}). {self.kind.remedy}"


BY_SQLITE_CODE = {
    sqlite3.SQLITE_BUSY: Kind.LOCKED,
    sqlite3.SQLITE_LOCKED: Kind.LOCKED,
    sqlite3.SQLITE_PROTOCOL: Kind.LOCKED,
    sqlite3.SQLITE_FULL: Kind.FULL,
    sqlite3.SQLITE_IOERR: Kind.UNWRITABLE,
    sqlite3.SQLITE_READONLY: Kind.UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: Kind.UNWRITABLE,
}
# By the whole code, or else by its class.
BY_SQLSTATE = {
    "08": Kind.AWAY,
    "25006": Kind.UNWRITABLE,
    "25P03": Kind.AWAY,
    "40": Kind.LOCKED,
    "53": Kind.AWAY,
    "53100": Kind.FULL,
    "55P03": Kind.LOCKED,
    "57": Kind.AWAY,
    "57014": Kind.LOCKED,
    "58": Kind.UNWRITABLE,
}


def outage_in(error: BaseException | None) -> Outage | None:
    """The first in its chain: undoing a failed write often raises an error of its own."""
    if not isinstance(error, Exception):
        return None
    if earlier := outage_in(error.__cause__ or error.__context__):
        return earlier
    if isinstance(error, db.Error) and (kind := _kind_of(error)):
        return Outage(kind, str(error).strip().partition("\n")[0].rstrip("."))
    return None


def _kind_of(error: db.Error) -> Kind | None:
    if code := getattr(error.__cause__, "sqlite_errorcode", None):
        return BY_SQLITE_CODE.get(code & 0xFF)
    if state := getattr(error.__cause__, "sqlstate", None):
        return BY_SQLSTATE.get(state) or BY_SQLSTATE.get(state[:2])
    if isinstance(error, db.OperationalError | db.InterfaceError):
        return Kind.FULL if "disk is full" in str(error) else Kind.AWAY
    return None


def patiently(work: Callable[[], T], stop: threading.Event | None = None) -> T:
    """Wait out a restart of the database. The work must be safe to repeat, in no transaction."""
    deadline = None
    while True:
        try:
            return work()
        except db.Error as error:
            outage = outage_in(error)
            if not outage or outage.kind != Kind.AWAY or (stop and stop.is_set()):
                raise
            if deadline is None:
                deadline = time.monotonic() + PATIENCE_SECONDS
                logger.warning("%s (%s). Waiting for it.", outage.kind.present, outage.detail)
            elif time.monotonic() > deadline:
                raise
        db.connections.close_all()
        time.sleep(RETRY_SECONDS)


def without_traceback(record: logging.LogRecord) -> bool:
    """A log filter. An outage takes one line, since no line of ours is at fault."""
    if record.exc_info and (outage := outage_in(record.exc_info[1])):
        subject = record.getMessage().partition("\n")[0]
        record.msg, record.args = "%s: %s", (subject, outage)
        record.exc_info = record.exc_text = None
    return True

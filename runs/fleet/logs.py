"""A member's log file, to which the supervisor sends all that the member prints."""

import logging
from pathlib import Path

from django.conf import settings

from runs.models import FleetMember

BYTES_SHOWN = 50_000


def path_of(member: FleetMember) -> Path:
    return Path(settings.HOME, "fleet", f"{member.name}.member.log")


def tail(member: FleetMember) -> str:
    try:
        with path_of(member).open("rb") as file:
            file.seek(max(0, file.seek(0, 2) - BYTES_SHOWN))
            return file.read().decode(errors="replace")
    except FileNotFoundError:
        return ""


def warn(member: FleetMember, message: str) -> None:
    """For what the member cannot say itself, in the form of its own lines."""
    record = logging.LogRecord(__package__, logging.WARNING, "", 0, message, None, None)
    line = logging.Formatter(settings.LOG_FORMAT).format(record)
    with path_of(member).open("a") as file:
        print(line, file=file)


def delete(member: FleetMember) -> None:
    path = path_of(member)
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink(missing_ok=True)

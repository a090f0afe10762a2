"""Finds out, promptly, whether the database can be written."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from django.db import Error, connection, transaction

from runs.models import Submission
from runs.outages import Kind, Outage, outage_in

WAIT_MILLISECONDS = 3000
LEAST_FREE_BYTES = 1_000_000


def why_unwritable() -> Outage | None:
    try:
        with _brief_transaction():
            # A real write, of which nothing is left.
            Submission.objects.create(key=uuid4().hex).delete()
    except Error as error:
        return outage_in(error) or Outage(Kind.UNWRITABLE, str(error).partition("\n")[0])
    if connection.vendor == "sqlite":
        # On a full disk, so small a write may still fit into SQLite's log.
        free = shutil.disk_usage(Path(connection.settings_dict["NAME"]).parent).free
        if free < LEAST_FREE_BYTES:
            return Outage(Kind.FULL, f"{free:,} bytes are free")
    return None


@contextmanager
def _brief_transaction() -> Iterator[None]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute(f"SET LOCAL statement_timeout = {WAIT_MILLISECONDS}")
                yield
            return
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {WAIT_MILLISECONDS}")
        try:
            with transaction.atomic():
                yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")

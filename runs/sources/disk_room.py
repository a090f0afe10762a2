"""SQLite needs room even to delete, so a snapshot must stop while it can still be taken back."""

import shutil
from pathlib import Path

from django.db import OperationalError, connection

# What a file takes in its tables and their indexes, beyond its text.
ROW_BYTES = 1000


class DiskRoom:
    def __init__(self) -> None:
        self._taken = 0

    def take(self, files: int, packed_bytes: int) -> None:
        """Call it before each batch is written."""
        if connection.vendor != "sqlite":
            return
        database = Path(connection.settings_dict["NAME"])
        log = database.with_name(f"{database.name}-wal")
        size = packed_bytes + files * ROW_BYTES
        self._taken += size
        # A batch goes to the log, and the log is copied into the database. Deleting logs it again.
        needed = size + (log.stat().st_size if log.exists() else 0) + self._taken
        if shutil.disk_usage(database.parent).free < needed:
            raise OperationalError("the disk is full before this source is stored")

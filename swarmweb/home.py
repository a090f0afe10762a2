"""The home: the folder that holds the database, the secret and the broker's files."""

import os
import secrets
from pathlib import Path

import django
import platformdirs
from django.apps import apps
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from runs.errors import InputError
from runs.outages import outage_in

OWNER_ONLY = 0o700
# Any number would do: it names PostgreSQL's advisory lock for our migrations.
MIGRATION_LOCK = 0x5357_524D


def locate() -> Path:
    named = os.environ.get("SWARMWEB_HOME", "").strip()
    return Path(named or platformdirs.user_data_dir("swarmweb")).expanduser().resolve()


def create() -> Path:
    home = locate()
    try:
        home.mkdir(mode=OWNER_ONLY, parents=True, exist_ok=True)
        home.chmod(OWNER_ONLY)
    except OSError as error:
        raise InputError(
            f"Cannot use {home} as the home: {error.strerror}. "
            "Set SWARMWEB_HOME to a folder that you own."
        ) from error
    return home


def read_token(home: Path, name: str) -> str:
    """A random value of this home's own, made on first use."""
    path = home / name
    if not path.exists():
        with FileLock(home / f"{name}.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(48))
                draft.replace(path)
    return path.read_text().strip()


def prepare() -> None:
    """Set Django up and bring the database up to date. Every command starts with this."""
    if apps.ready:
        return
    # Not setdefault: the user's shell may be set up for a Django project of their own.
    os.environ["DJANGO_SETTINGS_MODULE"] = "swarmweb.settings"
    django.setup()
    try:
        # The lock covers the first connection too: SQLite does not wait its turn to enter WAL mode.
        with FileLock(locate() / "migrate.lock"):
            if _is_behind():
                _migrate()
    except DatabaseError as error:
        outage = outage_in(error)
        detail = outage.detail if outage else " ".join(str(error).split())
        raise InputError(
            f"Cannot open the database: {detail}. "
            "Check DATABASE_URL if it is set, and otherwise the disk that holds SWARMWEB_HOME."
        ) from error


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _migrate() -> None:
    if connection.vendor == "postgresql":
        # Other machines share the database but not the file lock. Closing releases this one.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    elif not connection.introspection.table_names():
        # So that pruning can shrink the file in steps. Choosing that later means rewriting it.
        connection.connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    try:
        call_command("migrate", interactive=False, verbosity=0)
    finally:
        connection.close()

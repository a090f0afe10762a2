"""The homes that releases have left in tests/releases."""

import gzip
import sqlite3
from pathlib import Path

HOMES_FOLDER = Path(__file__).parents[1] / "releases"
SECRET_KEY = "the-secret-of-the-test-homes"


def dump_of(file):
    return gzip.decompress((HOMES_FOLDER / file).read_bytes()).decode()


def restore(name, terminal):
    """Returns a connection to the home's database."""
    terminal.home.mkdir()
    terminal.env["SWARMWEB_SECRET_KEY"] = SECRET_KEY
    database = sqlite3.connect(terminal.home / "swarmweb.sqlite3", isolation_level=None)
    database.executescript(dump_of(f"{name}.sql.gz"))
    return database

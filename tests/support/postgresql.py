"""A PostgreSQL of the test's own on loopback, which it may stop and start."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

PROGRAMS = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
# PostgreSQL refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


class PostgreSQL:
    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"postgresql://swarmweb@127.0.0.1:{self.port}/postgres"
        if OWNER:
            shutil.chown(folder, OWNER)
        self._run("initdb", "-U", "swarmweb", "-A", "trust", "-E", "UTF8", "--no-sync")

    def start(self):
        where = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._run("pg_ctl", "start", "-l", "log", "-o", f"{where} -c fsync=off")

    def stop(self, check=True):
        self._run("pg_ctl", "stop", "-m", "fast", check=check)

    @contextmanager
    def stopped(self):
        self.stop()
        yield
        self.start()

    def connect(self, autocommit=True):
        return psycopg.connect(self.url, autocommit=autocommit)

    def rows(self, query):
        with self.connect() as connection:
            return connection.execute(query).fetchall()

    def _run(self, program, *arguments, check=True):
        command = [PROGRAMS[-1] / program, "-D", self.folder, *arguments]
        subprocess.run(command, user=OWNER, cwd=self.folder, stdout=subprocess.DEVNULL, check=check)


@pytest.fixture
def postgresql():
    if not PROGRAMS:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory(prefix="swarmweb-postgresql-", dir="/tmp") as folder:
        server = PostgreSQL(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop(check=False)

"""A source that does not fit leaves a clear error, and nothing half stored."""

import os
import random
import subprocess
from datetime import timedelta

import pytest
from django.db import connection
from django.db.backends.signals import connection_created
from django.test import Client
from django.utils import timezone

from runs.execution import control, driver, submit
from runs.models import ApiToken, Blob, Run, Snapshot, Source
from runs.options import RunOptions
from runs.planning.planner import plan_run
from tests.support.repos import write_files
from tests.support.server import Site
from tests.support.swarm import drive


def add_bulk(folder, files, size):
    dice = random.Random(0)
    texts = {f"data/{n}.txt": dice.randbytes(size // 2).hex("\n", 30) for n in range(files)}
    write_files(folder, texts)


@pytest.fixture
def make_room(transactional_db, admin, repo):
    """Until it is called, the database has room for a run but not for `repo`."""
    if connection.vendor != "sqlite":
        pytest.skip("It fills a SQLite database")
    add_bulk(repo, files=4, size=200_000)
    connection.cursor().execute("VACUUM")
    [pages] = connection.cursor().execute("PRAGMA page_count").fetchone()

    def limit(connection, **_):
        connection.cursor().execute(f"PRAGMA max_page_count = {pages + 20}")

    def make_room():
        connection_created.disconnect(limit)
        connection.close()

    limit(connection)
    connection_created.connect(limit)
    yield make_room
    make_room()


def test_the_api_answers_503_and_keeps_nothing(make_room, admin, run_options):
    headers = {"Authorization": f"Bearer {ApiToken.issue(admin, 'test')}"}
    api = Client(raise_request_exception=False, headers=headers)
    response = api.post("/api/v1/runs", run_options, content_type="application/json")
    assert (response.status_code, "disk is full" in response.json()["detail"]) == (503, True)
    assert not any(table.objects.exists() for table in (Run, Source, Snapshot, Blob))


@pytest.mark.slow
def test_a_launched_run_says_why_and_can_be_resumed(make_room, run_options, endpoint):
    run = drive(submit.submit_run(RunOptions.parse(run_options), None))
    assert (run.status, "disk was full" in run.reason, endpoint.prompts) == ("failed", True, [])
    assert not Snapshot.objects.exists()
    make_room()
    control.resume(run, None)
    assert drive(run).status == "complete"


def test_what_a_dead_caller_half_stored_is_dropped_and_never_started(
    transactional_db, run_options, monkeypatch
):
    monkeypatch.setattr(submit, "_prepare_now", lambda run, lease, plan: run)
    submit.submit_run(plan_run(RunOptions.parse(run_options), None), None)
    submit.forget_abandoned()
    assert Run.objects.update(lease_expires=timezone.now() - timedelta(seconds=1)) == 1
    assert driver.claimable() == []
    submit.forget_abandoned()
    assert not Run.objects.exists()


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", disk]
    if os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("A small disk cannot be mounted here")
    yield disk
    subprocess.run(["umount", disk], check=True)


@pytest.mark.slow
def test_a_terminal_says_so_in_one_line_and_keeps_nothing(small_disk, repo, flags):
    site = Site(small_disk)
    add_bulk(repo, files=200, size=100_000)
    done = site.command("run", "audit", *flags)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert done.stderr.startswith("Error: The database's disk is full")
    assert "shop" not in site.command("runs").stdout

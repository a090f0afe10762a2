"""PostgreSQL stops and starts again under a real command, and under a real server."""

import subprocess
import threading
import time
from contextlib import contextmanager

import httpx
import pytest

from tests.support.server import SWARMWEB, Site, wait_until
from tests.support.swarm import prompts_of, repeats

pytestmark = pytest.mark.slow

LEASE_SECONDS = 2
WAITING = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"


@pytest.fixture
def site(tmp_path, postgresql):
    site = Site(tmp_path, DATABASE_URL=postgresql.url, SWARMWEB_LEASE_SECONDS=str(LEASE_SECONDS))
    assert site.command("runs").returncode == 0
    return site


@pytest.fixture
def replies(model):
    """Set it to let the workers' replies end."""
    event, worker = threading.Event(), model.worker

    def held(prompt):
        answer = worker(prompt)
        answer.hold = event
        return answer

    model.worker = held
    return event


@contextmanager
def begun(site, *arguments):
    """A command at work. It has ended, with no traceback, when the block has."""
    with site.log.open("w") as log:
        command = [*SWARMWEB, *map(str, arguments)]
        process = subprocess.Popen(command, env=site.env, stdout=log, stderr=log)
    try:
        yield process
        process.wait(60)
    finally:
        process.kill()
    assert "Traceback" not in site.log.read_text(), site.log.read_text()


def restart_when_it_reaches(table, postgresql):
    locker = postgresql.connect(autocommit=False)
    locker.execute(f"LOCK {table}")

    def restart():
        wait_until(lambda: postgresql.rows(WAITING))
        # First, or it might get the lock as the server goes down.
        postgresql.rows(WAITING.replace("1", "pg_terminate_backend(pid)"))
        with postgresql.stopped():
            locker.close()

    return restart


def test_a_terminal_holds_its_replies_and_pauses(site, postgresql, flags, endpoint, replies):
    # With a terminal, progress is read twice a second.
    site.env["TTY_COMPATIBLE"] = "1"
    with begun(site, "run", "audit", *flags) as process:
        wait_until(lambda: len(prompts_of("worker", endpoint)) == 2)
        with postgresql.stopped():
            replies.set()
            time.sleep(LEASE_SECONDS + 1)
    [(status, reason)] = postgresql.rows("SELECT status, reason FROM runs_run")
    assert (process.returncode, status) == (3, "paused")
    assert "The database could not be reached" in reason
    assert (site.command("resume").returncode, repeats(endpoint)) == (0, 0)


def test_a_terminal_can_be_left_while_the_database_is_away(
    site, postgresql, flags, endpoint, replies
):
    with begun(site, "run", "audit", *flags) as process:
        wait_until(lambda: prompts_of("worker", endpoint))
        postgresql.stop()
        replies.set()
        process.terminate()
    assert process.returncode == 1
    assert "swarmweb resume 1" in site.log.read_text()
    refused = site.command("runs")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    postgresql.start()
    assert site.command("resume").returncode == 0


def test_a_terminal_that_is_storing_the_source_goes_on(site, postgresql, flags, endpoint):
    restart = restart_when_it_reaches("runs_file IN SHARE MODE", postgresql)
    with begun(site, "run", "audit", *flags) as process:
        restart()
    assert (process.returncode, repeats(endpoint)) == (0, 0)
    assert postgresql.rows("SELECT status FROM runs_run") == [("complete",)]
    assert postgresql.rows("SELECT count(*) FROM runs_snapshot") == [(1,)]


@pytest.fixture
def api(site):
    code = (
        "from swarmweb import home; home.prepare(); from runs.models import ApiToken, User; "
        "print(ApiToken.issue(User.objects.create_user('ci', role='admin'), 'ci'))"
    )
    token = subprocess.check_output([SWARMWEB[0], "-c", code], env=site.env, text=True).strip()
    site.start()
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=site.url, headers=headers, timeout=60, trust_env=False) as client:
        yield client
    site.stop()
    assert "Traceback" not in site.log.read_text(), site.log.read_text()


def test_a_worker_keeps_its_run_through_a_stop_longer_than_its_lease(
    api, postgresql, run_options, endpoint, replies
):
    def status():
        return api.get("/api/v1/runs/1").json()["status"]

    assert api.post("/api/v1/runs", json=run_options).status_code == 201
    wait_until(lambda: len(prompts_of("worker", endpoint)) == 2)
    with postgresql.stopped():
        replies.set()
        assert [api.get(path).status_code for path in ("/health", "/api/v1/runs")] == [503, 503]
        time.sleep(LEASE_SECONDS + 1)
    wait_until(lambda: status() == "paused")
    assert api.get("/health").json() == {"status": "ok"}
    api.post("/api/v1/runs/1/resume", json={}).raise_for_status()
    wait_until(lambda: status() == "complete")
    assert repeats(endpoint) == 0


def test_a_run_that_the_api_refused_does_not_start_later(api, postgresql, run_options, endpoint):
    restart = restart_when_it_reaches("runs_file IN SHARE MODE", postgresql)
    (thread := threading.Thread(target=restart)).start()
    assert api.post("/api/v1/runs", json=run_options).status_code == 503
    thread.join()
    wait_until(lambda: not postgresql.rows("SELECT 1 FROM runs_run"))
    assert (endpoint.prompts, postgresql.rows("SELECT 1 FROM runs_snapshot")) == ([], [])

    with postgresql.connect() as connection:
        connection.execute("ALTER DATABASE postgres SET default_transaction_read_only = on")
    assert "cannot be written" in api.get("/health").json()["detail"]
    assert api.post("/api/v1/runs", json=run_options).status_code == 503

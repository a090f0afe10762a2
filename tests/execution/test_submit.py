"""A run exists before its source is read, and can be watched, stopped and resumed meanwhile."""

import base64
import threading
from decimal import Decimal
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core import serializers
from django.db.models.functions import Now

from runs.execution import driver
from runs.execution.lease import Lease
from runs.models import Run, Snapshot, Source
from tests.support.api import with_token
from tests.support.launcher import shown
from tests.support.repos import git
from tests.support.server import wait_until
from tests.support.swarm import drive, driven_aside


class GitHost(SimpleHTTPRequestHandler):
    def do_GET(self):
        host = self.server
        host.asked.set()
        host.may_answer.wait(60)
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        if host.is_down:
            self.send_error(503)
        elif login.decode() != host.login:
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()
        else:
            super().do_GET()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def host(repo, tmp_path, monkeypatch):
    """Serves `repo` on loopback. It stalls while `may_answer` is clear."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    bare = tmp_path / "served/acme/shop.git"
    git(repo, "clone", "--quiet", "--bare", ".", bare)
    git(bare, "update-server-info")
    handler = partial(GitHost, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/acme/shop.git"
        server.asked, server.may_answer = threading.Event(), threading.Event()
        server.is_down, server.login = False, ""
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.fixture
def launch(transactional_db, as_admin, run_options):
    def launch(**given):
        source = {"path": ""} if "repo" in given else {}
        response = as_admin.post("/launch/", shown(as_admin, run_options | source | given))
        assert response.status_code == 302, response.context["form"].errors
        return Run.objects.first()

    return launch


@pytest.mark.slow
def test_the_launcher_answers_before_the_run_is_stored_and_the_page_shows_it(
    launch, host, as_admin
):
    run = launch(repo=host.url)
    host.may_answer.clear()
    host.asked.clear()
    assert (run.status, run.is_prepared, host.asked.is_set()) == ("queued", False, False)
    with driven_aside(run):
        assert host.asked.wait(30)
        tabs = ("", "findings/", "coverage/", "timeline/", "costs/", "report/")
        pages = [as_admin.get(f"/runs/{run.pk}/{tab}").text for tab in tabs]
        host.may_answer.set()
    for page in pages:
        assert all(words in page for words in ("preparing", "Cloning", f"/{run.pk}/cancel/"))
    assert (run.status, run.findings.count()) == ("complete", 3)


def test_cancel_ends_a_clone_that_hangs(launch, host, as_admin, endpoint):
    run = launch(repo=host.url)
    host.may_answer.clear()
    host.asked.clear()
    with driven_aside(run):
        assert host.asked.wait(30)
        as_admin.post(f"/runs/{run.pk}/cancel/")
    assert (run.status, run.snapshot, endpoint.prompts) == ("cancelled", None, [])
    as_admin.post(f"/runs/{run.pk}/delete/")
    assert not Source.objects.exists()


def test_a_failed_clone_is_explained_and_can_be_resumed(launch, host, as_admin):
    run = launch(repo=host.url)
    host.is_down = True
    assert drive(run).status == "failed"
    assert "Cannot clone" in as_admin.get(run.get_absolute_url()).text
    host.is_down = False
    as_admin.post(f"/runs/{run.pk}/resume/")
    assert (drive(run).status, run.findings.count()) == ("complete", 3)


def test_a_token_in_the_address_is_used_but_never_stored_in_clear(launch, host, as_admin):
    def assert_hidden():
        rows = [*Run.objects.all(), *Source.objects.all(), *run.events.all()]
        assert "s3cret" not in serializers.serialize("json", rows)
        assert "s3cret" not in as_admin.get(run.get_absolute_url()).text

    host.login = "me:s3cret"
    run = launch(repo=host.url.replace("//", "//me:s3cret@"))
    host.is_down = True
    assert_hidden()
    assert drive(run).status == "failed"
    assert_hidden()
    host.is_down = False
    as_admin.post(f"/runs/{run.pk}/resume/")
    assert (drive(run).status, run.submission) == ("complete", None)
    assert_hidden()


def test_a_source_that_the_api_refuses_leaves_nothing(transactional_db, admin, host, run_options):
    host.is_down = True
    api = with_token(admin)
    for field, value in (("repo", host.url), ("path", "/no/such/folder")):
        options = run_options | {"path": ""} | {field: value}
        response = api.post("/api/v1/runs", options, content_type="application/json")
        assert (response.status_code, response.json()["field"]) == (400, field)
    assert not any(table.objects.exists() for table in (Run, Source, Snapshot))


def test_a_launch_with_no_budget_gets_the_plans_and_a_typed_one_stands(
    launch, as_admin, run_options
):
    cap = as_admin.post("/launch/plan/", run_options).context["plan"].options.budget
    assert cap > 0
    assert drive(launch()).options.budget == cap
    assert drive(launch(budget="7.5")).options.budget == Decimal("7.5")


def test_only_the_home_that_was_asked_prepares_a_run(launch, settings):
    run = launch()
    assert driver.claimable() == [run.pk]
    settings.HOME_ID = "another"
    assert (driver.claimable(), drive(run).status) == ([], "queued")


def test_a_load_that_outlasts_the_lease_keeps_it(queue_run, settings, monkeypatch):
    run, load_workspace, rivals = queue_run(), driver.load_workspace, []
    settings.LEASE_SECONDS = 1

    def load_slowly(snapshot):
        stored = Run.objects.filter(pk=run.pk)
        first_expiry = stored.get().lease_expires
        wait_until(stored.alias(now=Now()).filter(now__gt=first_expiry).exists)
        wait_until(stored.filter(lease_expires__gt=Now()).exists)
        rivals.append(Lease.claim(run.pk, in_terminal=False))
        return load_workspace(snapshot)

    monkeypatch.setattr(driver, "load_workspace", load_slowly)
    assert (drive(run).status, rivals) == ("complete", [None])

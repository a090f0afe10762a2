"""Pruning frees what it says, and changes nothing that a person or a later run is told."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection, connections
from django.utils import timezone

from runs.execution import control
from runs.execution.delete import delete_run
from runs.execution.lease import Lease
from runs.execution.submit import submit_run
from runs.models import (
    ApiToken,
    Blob,
    Call,
    Delivery,
    Event,
    File,
    ReadShare,
    Run,
    Scope,
    SiteSettings,
    Snapshot,
)
from runs.options import RunOptions
from runs.planning.planner import plan_run
from runs.reporting.outputs import outputs
from runs.sources.snapshots import load_workspace
from runs.storage import choosing, disk, pruning
from runs.watching.publishing.patching import change_of
from runs.watching.read_shares import recount_changed
from tests.support import reviews
from tests.support.cases import QUEUE, VIEWS, gate
from tests.support.endpoint import error
from tests.support.repos import commit
from tests.support.swarm import PROJECT, drive, prompts_of, submit
from tests.support.teams import TeamModel, use
from tests.watching.test_publishing import attach
from tests.web import test_masking
from tests.web.test_masking import LEAK, crawl

pytestmark = pytest.mark.usefixtures("transactional_db")
swarm = test_masking.swarm


def prune():
    pruned = pruning.prune(0)
    assert not pruned.failures
    return [pk for numbers in pruned.runs.values() for pk in numbers]


def paths_of(run):
    return set(load_workspace(run.snapshot).paths)


def all_outputs():
    """An archive holds the time at which it was made."""
    return {
        (run.pk, name): render(run)
        for run in Run.objects.all()
        for name, render in outputs(run).items()
        if name != "files.zip"
    }


@pytest.mark.slow
def test_every_page_and_action_works_or_says_that_the_run_was_pruned(
    swarm,
    audit,
    repo,
    model,
    endpoint,
    run_options,
    admin,
    as_admin,
    as_viewer,
    client,
):
    first = swarm(send_secrets=True)
    del first.frozen_options["send_secrets"]
    first.save()
    case, judge = first.findings.get(kind__iexact="CWE-95").case, model.verifier

    endpoint.script = TeamModel()
    endpoint.script.turns["programmer"] = [
        use("edit_file", path="app/conf.py", old_text="eval(", new_text="int("),
        use("edit_file", path=QUEUE, old_text="eval(", new_text="int("),
    ]
    options = RunOptions.parse(run_options | {"team": "fix", "task": "Fix it."})
    fix = drive(submit_run(plan_run(options, None), None, fixing=case))
    endpoint.script = model
    commit(repo, {QUEUE: "pass\n", "app/conf.py": "pass\n", "app/late.py": "eval(x)\n"})
    model.verifier = lambda prompt: error(400, "No.")
    unfinished = audit()
    assert unfinished.can_resume
    Run.objects.filter(pk=unfinished.pk).update(status="incomplete")
    model.verifier = judge
    commit(repo, {"README.md": "# New\n"})
    last = audit()
    before, change = all_outputs(), change_of(fix, "Fix", now := timezone.now())
    Scope.objects.filter(run=first).update(secrets=None)

    assert prune() == [first.pk, fix.pk, unfinished.pk]
    assert all_outputs() == before
    fix = Run.objects.get(pk=fix.pk)
    assert change_of(fix, "Fix", now) == change
    assert fix.commit
    assert paths_of(first) == {"app/conf.py", QUEUE}
    assert not Call.objects.exclude(run=last).filter(reply__isnull=False).exists()
    assert not Event.objects.exclude(run=last).exists()

    pages = crawl(as_viewer)
    pages["compare"] = as_viewer.get(f"/runs/compare/?a={first.pk}&b={last.pk}").text
    assert [url for url, text in pages.items() if LEAK.search(text)] == []
    assert "This run was pruned" in pages[f"/runs/{first.pk}/"]
    assert "pruned" not in pages[f"/runs/{last.pk}/"]
    for agent in first.agents.all():
        inspector = as_viewer.get(f"/runs/{first.pk}/agents/{agent.pk}/").text
        assert "the transcript is gone" in inspector
        assert not LEAK.search(inspector)
    for url in (f"/runs/{first.pk}/coverage/", f"/runs/{fix.pk}/sent/"):
        assert "has no copy of this file" in as_viewer.get(url, {"path": VIEWS}).text

    sighting = unfinished.sightings.get(path="app/late.py", finding__recheck__isnull=True)
    pane = as_admin.get(f"/sightings/{sighting.pk}/").text
    assert "only the quoted lines are left" in pane
    assert "Ask another verifier" not in pane
    assert 'id="resume-button"' not in as_admin.get(f"/runs/{unfinished.pk}/").text
    refusal = f"Run {unfinished.pk} was pruned, so it lacks"
    for url in (f"/runs/{unfinished.pk}/resume/", f"/sightings/{sighting.pk}/verify/"):
        assert refusal in as_admin.post(url, follow=True).text
    assert "eval(x)" in as_admin.get("/launch/", {"fix": sighting.finding_id}).text
    assert str(repo) in as_admin.get("/launch/", {"again": first.pk}).text
    attach(case.source, "https://git.example.com")
    as_admin.post(f"/runs/{fix.pk}/pull-request/")
    assert case.publications.get().fix == fix

    api = {"headers": {"Authorization": f"Bearer {ApiToken.issue(admin, 'test')}"}}
    url = f"/api/v1/runs/{unfinished.pk}"
    assert client.get(url, **api).json()["pruned_at"]
    listed = client.get(f"{url}/findings", **api).json()["items"]
    assert "app/late.py" in [item["file"] for item in listed]
    assert client.get(f"{url}/outputs/sent.json", **api).text == before[unfinished.pk, "sent.json"]
    for end in ("resume", "resume/preview"):
        answer = client.post(f"{url}/{end}", {}, content_type="application/json", **api)
        assert refusal in answer.json()["detail"]

    for run in (first, fix, unfinished):
        as_admin.post(f"/runs/{run.pk}/delete/")
    assert (Run.objects.get(), Snapshot.objects.get()) == (last, last.snapshot)
    assert set(Blob.objects.all()) == {file.blob for file in last.snapshot.files.all()}


@pytest.mark.slow
def test_a_shared_finding_keeps_its_evidence_and_its_verdict(audit, repo, model, endpoint):
    # A verifier is shown only a few of a function's callers.
    callers = {
        f"app/use{n}.py": "from app.views import search\n\n\ndef go(r):\n    return search(r)\n"
        for n in range(12)
    }
    commit(repo, callers)
    first = audit()
    commit(repo, {"README.md": "# New\n"})
    second = audit(incremental=True)
    assert not second.own_findings.exists()
    assert prune() == [first.pk]
    assert paths_of(first) == {*PROJECT, *callers} - {"README.md"}

    model.worker = lambda prompt: submit()
    bought = len(prompts_of("verifier", endpoint))
    # Its scope has no previous run, and its workers miss both flaws.
    third = audit(exclude=["*.md"], fail_on="high")
    assert gate(third) == [(VIEWS, 5), (QUEUE, 3)]
    assert len(prompts_of("verifier", endpoint)) == bought


@pytest.mark.slow
def test_a_pruned_run_that_is_the_last_again_gives_no_false_all_clear(audit, repo, model):
    first = audit()
    commit(repo, {"README.md": "# New\n"})
    second = audit()
    prune()
    delete_run(second, None)
    assert paths_of(first) == set()
    recount_changed()
    assert ReadShare.objects.get().seen_at is None

    commit(repo, {"README.md": PROJECT["README.md"]})
    model.worker = lambda prompt: submit()
    third = audit(incremental=True, fail_on="high")
    assert gate(third) == [(VIEWS, 5), (QUEUE, 3)]
    assert paths_of(third) == set(PROJECT)


@pytest.mark.slow
def test_what_later_work_needs_stays_whole(audit, queue_run, repo):
    whole = audit()
    narrow = audit(include=["jobs/**"])
    paused = queue_run()
    control.pause(paused, None)
    commit(repo, {"app/maths.py": "two = 2\n"})
    last = audit(include=["app/maths.py"])
    pruned = pruning.prune(0)
    assert not pruned.runs
    assert pruned.staying == {choosing.CARRIED_FROM: 2, choosing.UNFINISHED: 1, choosing.LAST: 1}
    assert all(paths_of(run) == set(PROJECT) for run in (whole, narrow, paused, last))


def test_the_overview_still_counts_lines_that_only_a_pruned_run_read(audit, repo, model):
    commit(repo, {"app/long.py": "x = 1\n" * 9})
    first = audit()
    commit(repo, {"README.md": "# New\n"})
    audit().reads.filter(path="app/long.py").update(state="failed")
    recount_changed()
    before = ReadShare.objects.get()
    assert prune() == [first.pk]
    assert paths_of(first) == {"app/long.py"}
    ReadShare.objects.all().delete()
    recount_changed()
    assert ReadShare.objects.get().lines_read == before.lines_read == before.lines_total


@pytest.mark.slow
def test_a_prune_that_broke_off_is_finished_by_many_at_once(audit, repo):
    for number in range(3):
        commit(repo, {"README.md": f"# {number}\n"})
        last = audit()
    before, expected = all_outputs(), pruning.preview(0)
    assert not Run.objects.exclude(pruned_at=None).exists()

    def break_off(execute, sql, *rest):
        if sql.startswith('INSERT INTO "runs_call"'):
            raise OperationalError("database or disk is full")
        return execute(sql, *rest)

    with connection.execute_wrapper(break_off), pytest.raises(OperationalError):
        prune()
    assert all_outputs() == before
    together = threading.Barrier(4)

    def work(_):
        together.wait(30)
        try:
            return pruning.prune(0)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(4) as threads:
        done = list(threads.map(work, range(4)))
    assert not any(each.failures for each in done)
    assert sum(each.files for each in done) == expected.files == 2 * len(PROJECT)
    assert all_outputs() == before
    assert set(Call.objects.filter(reply__isnull=False).values_list("run", flat=True)) == {last.pk}
    assert File.objects.count() == Blob.objects.count() == len(PROJECT)


@pytest.mark.slow
def test_retention_is_off_until_an_admin_has_seen_what_it_takes(audit, as_admin):
    old, recent, _ = (audit(provider="offline", base_url="", model="") for _ in range(3))
    long_ago = timezone.now() - timedelta(40)
    Run.objects.filter(pk=old.pk).update(status_since=long_ago)
    for key, kind, done_at in [
        ("old", "channel", long_ago),
        ("this month's", "channel", timezone.now() - timedelta(31)),
        ("waiting", "channel", None),
        ("on a case's page", "publication", long_ago),
    ]:
        Delivery.objects.create(key=key, kind=kind, done_at=done_at, payload={})
    for days in ("0", "-1", "soon", "1e9"):
        assert as_admin.post("/storage/", {"days": days}).context["form"].errors
    assert "1 run will be pruned" in as_admin.post("/storage/", {"days": 30, "agreed": 3}).text
    pruning.apply_retention()
    assert not Run.objects.exclude(pruned_at=None).exists()

    assert as_admin.post("/storage/", {"days": 30, "agreed": 30}).status_code == 302
    pruning.apply_retention()
    assert list(Run.objects.exclude(pruned_at=None)) == [old]
    assert paths_of(recent) == set(PROJECT)
    assert [each.key for each in Delivery.objects.all()] == [
        "this month's",
        "waiting",
        "on a case's page",
    ]
    as_admin.post("/storage/", {"days": ""})
    assert SiteSettings.load().retention_days is None


@pytest.mark.slow
def test_the_review_of_an_open_pull_request_stays_whole(stand_in, audit):
    for text in (reviews.FLAWED, reviews.FLAWED + "# More\n"):
        stand_in.push({VIEWS: text})
        reviews.work()
    earlier, present = Run.objects.order_by("pk")
    audit(path="", repo=present.options.repo, ref=present.options.ref)
    assert prune() == [earlier.pk]
    assert VIEWS in paths_of(earlier)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite's file is rewritten.")
def test_a_long_rewrite_waits_for_the_command_and_for_runs_at_work(queue_run, monkeypatch):
    monkeypatch.setattr(disk, "QUICKLY_REWRITTEN_BYTES", 0)
    connection.ensure_connection()
    connection.connection.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
    assert "must be rewritten once" in disk.give_back(may_take_long=False)
    lease = Lease.claim(queue_run().pk, in_terminal=False)
    assert "must be rewritten once" in disk.give_back(may_take_long=True)
    lease.release(Run.Status.PAUSED, "")
    assert disk.give_back(may_take_long=True) == disk.give_back(may_take_long=False) == ""

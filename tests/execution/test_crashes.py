"""Whatever stops a process, the run keeps what it paid for and has one owner."""

import threading
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from runs.execution import control, db_writer, tasks
from runs.execution.db_writer import DbWriter
from runs.execution.lease import Lease, LeaseLost
from runs.models import Run
from runs.reporting.findings import standing
from tests.support.server import wait_until
from tests.support.swarm import drive, driven_aside, prompts_of, repeats


def essence(run):
    return sorted((f["file"], f["line"], f["verification"]) for f in standing(run))


def expire_lease(run):
    Run.objects.filter(pk=run.pk).update(lease_expires=timezone.now() - timedelta(seconds=1))


@pytest.mark.slow
def test_a_crash_at_each_commit_in_turn_resumes_to_the_same_findings(
    audit, queue_run, endpoint, monkeypatch
):
    expected, write, point = essence(audit()), DbWriter._write, 0
    while True:
        point += 1
        commits = iter(range(1, point))

        def write_until_killed(self, rows, commits=commits):
            if not next(commits, None):
                # From here on nothing of this process reaches the database.
                expire_lease(Run(pk=self.lease.run_id))
                Lease.claim(self.lease.run_id, False)
            write(self, rows)

        with monkeypatch.context() as patch:
            patch.setattr(DbWriter, "_write", write_until_killed)
            run = drive(queue_run(max_concurrent=1))
        if run.status == "complete":
            break
        stored = set(run.calls.filter(state="answered").values_list("agent", "turn"))
        expire_lease(run)
        drive(run)
        assert (run.status, essence(run)) == ("complete", expected), point
        for agent, turn in stored:
            assert run.calls.filter(agent=agent, turn=turn).count() == 1, point
    assert point > 8


def test_an_owner_that_was_only_frozen_can_write_nothing(queue_run):
    run = queue_run()
    frozen = Lease.claim(run.pk, False)
    assert Lease.claim(run.pk, False) is None
    expire_lease(run)
    assert Lease.claim(run.pk, False)
    with pytest.raises(LeaseLost):
        frozen.renew()


def test_a_worker_lets_an_owner_renew_a_lapsed_lease_before_it_takes_over(queue_run, monkeypatch):
    run = queue_run()
    owner = Lease.claim(run.pk, False)
    for while_it_waits, status in ((owner.renew, "running"), (lambda: None, "complete")):
        expire_lease(run)
        monkeypatch.setattr(tasks.stop, "wait", lambda seconds, do=while_it_waits: do())
        tasks.drive(run.pk)
        assert Run.objects.get().status == status


def test_a_pause_stores_the_calls_in_flight_and_a_resume_repeats_none(queue_run, model, endpoint):
    model.delay, run = 0.3, queue_run()
    with driven_aside(run):
        wait_until(lambda: prompts_of("worker", endpoint))
        control.pause(run, None)
    assert run.status == "paused"
    assert run.calls.filter(state="answered").count() == len(endpoint.billed)
    control.resume(run, None)
    assert drive(run).status == "complete"
    assert repeats(endpoint) == 0


def test_a_cancelled_run_cannot_be_resumed(queue_run, model, endpoint):
    model.delay, run = 0.3, queue_run()
    with driven_aside(run):
        wait_until(lambda: endpoint.prompts)
        control.cancel(run, None)
    assert run.status == "cancelled"
    with pytest.raises(Exception, match="Start a new run"):
        control.resume(run, None)


def test_events_are_numbered_without_a_gap_and_name_every_agent(audit):
    run = audit()
    events = list(run.events.order_by("seq"))
    assert [event.seq for event in events] == list(range(1, run.last_seq + 1))
    assert {f"agent:{agent.pk}" for agent in run.agents.all()} <= {e.subject for e in events}


def test_a_database_that_fails_for_a_while_pauses_the_run_and_loses_nothing(
    queue_run, endpoint, model, monkeypatch
):
    write, failures = DbWriter._write, iter(range(1, 4))

    def write_to_a_full_disk(self, rows):
        if prompts_of("worker", endpoint) and next(failures, None):
            raise OperationalError("database or disk is full")
        write(self, rows)

    monkeypatch.setattr(DbWriter, "_write", write_to_a_full_disk)
    monkeypatch.setattr(db_writer, "RETRY_SECONDS", 0.15)
    run = drive(queue_run())
    assert (run.status, "disk was full" in run.reason) == ("paused", True)
    control.resume(run, None)
    assert (drive(run).status, repeats(endpoint)) == ("complete", 0)


@pytest.mark.slow
def test_a_resume_polls_a_background_request_and_does_not_buy_it_again(queue_run, model, endpoint):
    model.delay, run, leaving = 4, queue_run(service_tier="flex"), threading.Event()
    with driven_aside(run, leaving):
        wait_until(run.calls.exclude(remote_id="").exists)
        model.delay = 0
        leaving.set()
    assert drive(run).status == "complete"
    assert repeats(endpoint) == 0


def test_a_cancel_reaches_the_provider(queue_run, model, endpoint):
    model.delay, run = 30, queue_run(service_tier="flex")
    with driven_aside(run):
        call = wait_until(run.calls.exclude(remote_id="").first)
        control.cancel(run, None)
    assert call.remote_id in endpoint.cancelled

"""Deleting a run while another of its source is being prepared. Both must succeed."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from django.db import connection, connections, transaction

from runs.errors import InputError
from runs.execution.delete import delete_run
from runs.execution.lease import Lease
from runs.execution.prepare import prepare
from runs.execution.stopping import release
from runs.execution.submit import submit_run
from runs.models import Blob, Run, Snapshot
from runs.options import RunOptions
from runs.planning.planner import plan_run
from runs.sources.snapshots import load_workspace
from tests.support.cases import verify_again
from tests.support.repos import commit
from tests.support.server import wait_until
from tests.support.swarm import PROJECT, drive

EARLIER_WORK = re.compile(r'FROM "runs_(blob|file|read|finding|result|verdict|sighting)"')


def aside(work):
    """On a connection of its own, as another process would."""

    def run():
        try:
            return work()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run).result()


def prepare_and_delete(run, doomed, moment):
    """Delete at the nth moment that no transaction is open. False if there are not so many."""
    moments, lease = count(), Lease.claim(run.pk, in_terminal=False)

    def tick():
        if next(moments) == moment:
            aside(lambda: delete_run(doomed, None))

    def before_a_query(execute, sql, *rest):
        if not connection.in_atomic_block and EARLIER_WORK.search(sql):
            tick()
        return execute(sql, *rest)

    with connection.execute_wrapper(before_a_query):
        prepare(run, lease, checkpoint=tick)
    release(lease, Run.Status.QUEUED)
    return next(moments) > moment


def assert_whole(run, moment=None):
    """It has every file and every finding, and nothing else is left in store."""
    assert (drive(run).status, run.lines_read) == ("complete", run.lines_total), moment
    found = sorted(run.findings.values_list("path", "verification"))
    assert found == [
        ("app/maths.py", "refuted"),
        ("app/views.py", "confirmed"),
        ("jobs/queue.py", "confirmed"),
    ], moment
    assert all(f.results.exists() and f.verdicts.exists() for f in run.findings.all()), moment
    assert sorted(load_workspace(run.snapshot).paths) == sorted(PROJECT), moment
    assert (Snapshot.objects.count(), Blob.objects.count()) == (1, len(PROJECT)), moment


@pytest.mark.parametrize(
    ("changed", "incremental"),
    [(False, False), (True, False), (True, True)],
    ids=["reused snapshot", "known blobs", "carried results"],
)
@pytest.mark.slow
def test_the_earlier_run_may_go_at_any_moment(changed, incremental, audit, repo, run_options):
    earlier = audit()
    for moment in count():
        if changed:
            commit(repo, {"README.md": f"# Shop {moment}\n"})
        run = submit_run(RunOptions.parse(run_options | {"incremental": incremental}), None)
        if not prepare_and_delete(run, earlier, moment):
            break
        assert_whole(run, moment)
        earlier = run
    assert moment > 5
    assert drive(run).findings.filter(carried=True).exists() == incremental


def test_a_plan_outlives_the_run_that_it_would_carry_from(audit, run_options):
    earlier = audit()
    plan = plan_run(RunOptions.parse(run_options | {"incremental": True}), None)
    assert plan.carry
    delete_run(earlier, None)
    run = submit_run(plan, None)
    assert (run.previous, run.lines_read) == (None, 0)
    assert_whole(run)


@pytest.mark.slow
def test_a_launch_and_a_deletion_at_once_both_succeed(audit, run_options):
    earlier, together = audit(), threading.Barrier(2)

    def at_once(action, subject):
        together.wait(30)
        return aside(lambda: action(subject, None))

    for incremental in (False, True) * 2:
        plan = plan_run(RunOptions.parse(run_options | {"incremental": incremental}), None)
        with ThreadPoolExecutor(2) as threads:
            earlier, _ = threads.map(at_once, (submit_run, delete_run), (plan, earlier))
        assert_whole(earlier)


def is_anyone_waiting():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()


@pytest.mark.skipif(connection.vendor != "postgresql", reason="Only PostgreSQL locks rows.")
@pytest.mark.parametrize(
    "action",
    [lambda run: delete_run(run, None), lambda run: verify_again(run.findings.first(), run)],
    ids=["delete", "verify again"],
)
def test_a_deletion_does_not_deadlock_with_the_run_that_inherits_its_findings(action, audit):
    earlier, heir = audit(), audit(incremental=True)
    with ThreadPoolExecutor(1) as thread:
        with transaction.atomic():
            earlier.source.lock()
            acting = thread.submit(aside, lambda: action(heir))
            wait_until(is_anyone_waiting)
            delete_run(earlier, None)
        acting.result()
    assert not Run.objects.filter(pk=earlier.pk).exists()


def test_a_run_that_is_being_driven_is_not_deleted(queue_run):
    run = queue_run()
    Lease.claim(run.pk, in_terminal=False)
    with pytest.raises(InputError, match="Cancel it first"):
        delete_run(run, None)
    assert Run.objects.get() == run

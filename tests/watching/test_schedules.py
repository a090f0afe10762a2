from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random

import pytest
from django.db import OperationalError, connection, connections
from django.utils import timezone

from runs.accounts.launch_policy import allow
from runs.accounts.monthly_caps import is_held_by_cap, set_site_cap
from runs.errors import Forbidden, InputError
from runs.execution import control
from runs.models import Provider, ProviderModel, Run, Schedule, Source, User
from runs.options import RunOptions
from runs.sources.ingest import identify
from runs.sources.saved import remember_source
from runs.watching.cron import next_time
from runs.watching.scheduler import start_due_runs
from runs.watching.schedules import set_schedule
from tests.support.repos import commit, make_repo, write_files
from tests.support.secrets import token
from tests.support.swarm import PROJECT, drive


@pytest.fixture
def watch(transactional_db, endpoint, admin):
    provider = Provider.objects.create(
        name="lab", base_url=endpoint.url, api="chat", default_model="test-model"
    )
    for name in ("test-model", "other-model"):
        ProviderModel.objects.create(provider=provider, name=name, input_price=1, output_price=2)

    def watch(folder, user=admin, **options):
        source = remember_source(identify(RunOptions(path=str(folder))))
        source.options = {"path": str(folder), "provider": "lab", **options}
        source.save()
        return set_schedule(source, user, "daily")

    return watch


def come_due(**ago):
    Schedule.objects.update(next_at=timezone.now() - timedelta(**ago))


def turn(**ago):
    """The runs that a turn of every schedule queued."""
    come_due(**ago)
    start_due_runs()
    return list(Run.objects.filter(status="queued").order_by("id"))


def only():
    return Schedule.objects.get()


@pytest.mark.parametrize(
    ("line", "after", "expected"),
    [
        ("30 2 * * *", "2026-03-07T12:00", "2026-03-08T07:00"),  # 02:30 does not exist.
        ("30 1 * * *", "2026-11-01T05:30", "2026-11-02T06:30"),  # 01:30 comes twice.
        ("30 1 * * *", "2026-11-01T06:15", "2026-11-02T06:30"),
        ("0 * * * *", "2026-11-01T05:00", "2026-11-01T06:00"),
    ],
)
def test_a_change_of_the_clocks_neither_loses_nor_doubles_a_time(line, after, expected):
    after, expected = (datetime.fromisoformat(t).replace(tzinfo=UTC) for t in (after, expected))
    assert next_time(line, "America/New_York", after) == expected


def test_missed_times_make_one_capped_run_however_many_workers_look(watch, repo, admin):
    def work(_):
        try:
            start_due_runs()
        finally:
            connections.close_all()

    watch(repo)
    start_due_runs()
    assert not Run.objects.exists()
    come_due(days=9)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))

    run = drive(Run.objects.get())
    assert (run.status, run.user, run.options.incremental) == ("complete", admin, True)
    assert run.options.budget == run.proposed_budget > 0
    assert only().next_at > timezone.now()


@pytest.mark.parametrize("statement", ['INSERT INTO "runs_run"', 'SET "run_id"'])
def test_dying_after_the_claim_neither_loses_nor_doubles_the_run(watch, repo, statement):
    def die(execute, sql, *rest):
        if statement in sql:
            raise OperationalError("Gone")
        return execute(sql, *rest)

    watch(repo)
    with connection.execute_wrapper(die), pytest.raises(OperationalError):
        turn()
    assert not Run.objects.exists()
    start_due_runs()
    start_due_runs()
    assert only().run == Run.objects.get()


@pytest.mark.slow
def test_only_the_same_files_after_a_complete_run_are_skipped(watch, repo):
    watch(repo, budget="3")
    first = drive(*turn())
    assert (first.options.budget, turn(), bool(only().skipped_at)) == (3, [], True)

    write_files(repo, {"app/maths.py": "two = 2\n"})
    edited = drive(*turn())
    assert (edited.commit, edited.previous, only().skipped_at) == (first.commit, first, None)
    commit(repo, {"README.md": None})
    drive(*turn())
    Run.objects.filter(pk=only().run_id).update(status="incomplete", reason="A worker failed.")
    start_due_runs()
    assert "incomplete. A worker failed." in only().failure
    assert (drive(*turn()).status, only().failure, turn()) == ("complete", "", [])


def test_it_waits_for_its_own_run_and_for_one_that_a_person_paused(watch, repo, admin):
    watch(repo)
    (run,) = turn()
    assert (turn(), only().waits_for) == ([run], f"It waits for run {run.pk} to end.")
    control.pause(run, admin)
    assert (turn(), "a person paused" in only().waits_for) == ([], True)
    control.cancel(run, admin)
    start_due_runs()
    assert (Run.objects.count(), only().waits_for) == (2, "")


def test_a_worker_without_the_folder_leaves_the_turn_to_one_that_has_it(watch, repo):
    watch(repo)
    away = repo.rename(repo.with_name("away"))
    assert (turn(), only().failure, "has its folder" in only().waits_for) == ([], "", True)
    assert (turn(days=1), "No worker has" in only().failure) == ([], True)
    away.rename(repo)
    start_due_runs()
    assert (Run.objects.count(), only().failure, only().waits_for) == (1, "", "")


@pytest.mark.parametrize("loss", ["role", "account", "folder", "price"])
def test_rights_and_prices_are_checked_at_each_turn(watch, repo, member, loss):
    place = allow(str(repo))
    watch(repo, member)
    {
        "role": lambda: User.objects.filter(pk=member.pk).update(role="viewer"),
        "account": member.delete,
        "folder": place.delete,
        "price": ProviderModel.objects.all().delete,
    }[loss]()
    assert (turn(), bool(only().failure), only().next_at > timezone.now()) == ([], True, True)


def test_a_free_model_has_a_cap_too(watch, repo):
    ProviderModel.objects.update(input_price=0, output_price=0)
    watch(repo)
    run = drive(*turn())
    assert (run.status, run.options.budget) == ("complete", 0)


@pytest.mark.slow
@pytest.mark.parametrize("has_changed", [False, True])
def test_a_run_that_the_monthly_cap_paused_is_resumed_or_replaced(watch, repo, has_changed):
    watch(repo)
    (run,) = turn()
    set_site_cap(Decimal(0))
    assert is_held_by_cap(drive(run))
    assert (turn(), "too little left" in only().waits_for) == ([], True)
    if has_changed:
        commit(repo, {"new.py": "x = 1\n"})
        Schedule.objects.update(surveyed_at=timezone.now() - timedelta(days=1))
    set_site_cap(Decimal(10))
    start_due_runs()

    assert drive(only().run).status == "complete"
    run.refresh_from_db()
    assert run.status == ("cancelled" if has_changed else "complete")


def test_new_code_goes_before_code_that_is_only_read_again(watch, repo, tmp_path):
    again = watch(repo)
    drive(*turn())
    watch(repo, model="other-model")
    new = watch(make_repo(tmp_path, PROJECT, name="new"))
    set_site_cap(Decimal(estimate_of(again)) * Decimal("1.5"))

    (run,) = turn()

    again.refresh_from_db()
    assert (run.source, "runs ahead of it" in again.waits_for) == (new.source, True)
    control.cancel(run, None)
    start_due_runs()
    assert Run.objects.get(status="queued").source == again.source


def estimate_of(schedule):
    return Schedule.objects.get(pk=schedule.pk).survey["most"]


def test_a_source_with_no_settings_keeps_those_of_its_last_run(watch, repo, audit, admin):
    with pytest.raises(InputError, match="Choose a provider"):
        set_schedule(audit().source, admin, "daily")
    set_schedule(audit(base_url="", provider="lab").source, admin, "daily")
    assert Source.objects.get().options["provider"] == "lab"


def test_the_page_sets_refuses_and_removes_a_schedule(watch, repo, as_admin):
    url = f"/sources/{watch(repo).pk}/schedule/"

    def post(repeat, cron=""):
        values = {"repeat": repeat, "cron": cron, "time_zone": "Asia/Tokyo"}
        return as_admin.post(url, values, follow=True)

    for bad in ("", "often", "61 * * * *", "* * * * * *", "0 0 31 2 *", "² * * * *"):
        assert post("cron", bad).context["form"].errors["cron"]
    turn()
    page = post("cron", "30 2 * * 1-5").text
    assert "Monday through Friday (Asia/Tokyo)" in page
    assert "02:30 JST" in page
    post("", "30 2 * * 1-5")
    assert not Schedule.objects.exists()


@pytest.mark.slow
def test_a_secret_in_the_reason_of_its_run_is_masked(watch, repo, as_admin):
    secret = token(Random(1), is_github=True)
    commit(repo, {"app/keys.py": f'KEY = "{secret}"\n'})
    watch(repo)
    run = drive(*turn())
    Run.objects.update(status="failed", reason=f"The provider refused {secret}.")
    start_due_runs()

    for url in ("/", f"/sources/{run.source_id}/schedule/"):
        assert "The provider refused [masked]." in as_admin.get(url).text


def test_only_someone_who_may_launch_there_ends_a_schedule(watch, repo, member):
    source = watch(repo).source
    with pytest.raises(Forbidden, match="not open to members"):
        set_schedule(source, member, "")
    allow(str(repo))
    set_schedule(source, member, "")
    assert not Schedule.objects.exists()


def test_a_schedule_that_is_ended_and_set_again_waits_for_its_run(watch, repo, admin):
    source = watch(repo).source
    (run,) = turn()
    set_schedule(source, admin, "")
    set_schedule(source, admin, "daily")

    assert (turn(), only().waits_for) == ([run], f"It waits for run {run.pk} to end.")

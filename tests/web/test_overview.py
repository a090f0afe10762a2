"""The home page, and the share of lines read that it shows."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django.utils.html import strip_tags

from runs.accounts.monthly_caps import month_of, set_site_cap
from runs.execution.delete import delete_run
from runs.models import Case, MonthlySpend, ReadShare, Run, Schedule, Source
from runs.models.sources import SourceQuerySet
from runs.watching.read_shares import recount_changed
from tests.support.cases import MATHS, OFFLINE, QUEUE, VIEWS, case_in, mark
from tests.support.repos import commit, git, make_repo
from tests.support.swarm import PROJECT


def words(client):
    return " ".join(strip_tags(client.get("/").text).split())


def share():
    recount_changed()
    return ReadShare.objects.values_list("lines_read", "lines_total").get()


def add_case(source, severity="high", origin=2, **fields):
    claim = {"origin": origin, "severity": severity, "verification": "confirmed"}
    return Case.objects.create(
        source=source, brief="audit", fingerprint=Case.objects.count(), claim=claim, **fields
    )


def test_with_no_source_it_leads_to_a_first_run(as_member, as_viewer):
    assert "Start your first run" in words(as_member)
    assert "Start your first run" not in words(as_viewer)
    Source.objects.create(identity="shop", name="shop")
    assert "shop None known Not read yet" in words(as_member)


def test_a_row_tells_of_a_real_run(audit, as_viewer):
    run = audit()
    assert "Being counted" in words(as_viewer)
    recount_changed()
    set_site_cap(Decimal(50))
    text = words(as_viewer)
    # The refuted case is not counted.
    assert "shop 2 high" in text
    assert "2 opened 0 closed" in text
    assert f"100% of 14 lines For audit, as of {run.commit[:7]}," in text
    assert "of the site's cap of $50.00" in text
    assert "Needs attention" not in text
    assert as_viewer.get("/").context["rows"][0].spent == sum(c.cost for c in run.calls.all()) > 0

    mark(case_in(run, VIEWS), "fixed")
    mark(case_in(run, QUEUE), "confirmed", severity="critical")
    text = words(as_viewer)
    assert "shop 1 critical" in text
    assert "2 opened 1 closed" in text


def test_narrow_runs_add_up_and_no_line_counts_twice(audit, as_viewer):
    audit(include=["app/"])
    assert share() == (7, 14)
    audit(include=["app/"], incremental=True)
    assert share() == (7, 14)
    last = audit(exclude=["README.md"])
    assert share() == (11, 14)
    last.reads.filter(path=QUEUE).update(end=1)
    Run.objects.filter(pk=last.pk).update(status_since=timezone.now())
    assert share() == (8, 14)
    delete_run(last, None)
    assert "Being counted" in words(as_viewer)
    assert share() == (7, 14)


def test_a_changed_file_is_unread_as_soon_as_any_run_has_seen_it(audit, queue_run, repo):
    first = audit()
    commit(repo, {MATHS: "two = 2\n"})
    queued = queue_run()
    assert share() == (12, 13)
    delete_run(queued, None)
    audit(incremental=True)
    delete_run(first, None)
    # Carried lines were read, though the run that read them is gone.
    assert share() == (13, 13)


def test_static_analysis_branches_and_other_briefs_read_nothing(audit, repo):
    audit(**OFFLINE)
    assert share() == (0, 14)
    assert audit(brief="refactor", focus="Shorten it.", verify=False).lines_read
    git(repo, "switch", "--quiet", "-c", "feature")
    commit(repo, {"app/new.py": "x = 1\n"})
    assert audit(diff="main").lines_read
    assert share() == (0, 14)


def test_failed_reads_withheld_files_and_another_branch_give_no_all_clear(audit, as_viewer):
    run = audit(never_send=["jobs/"])
    assert share() == (10, 10)
    assert "Under 100% of 10 lines" in words(as_viewer)
    assert "1 more file was never sent" in words(as_viewer)

    run.reads.filter(path=VIEWS).update(state="refused")
    Source.objects.update(options={})
    assert share() == (5, 10)
    Source.objects.update(options={"ref": "release"})
    assert share() == (0, 0)
    assert "Not read yet" in words(as_viewer)


def test_what_failed_or_waits_is_shown(queue_run, as_viewer):
    run = queue_run()
    for status, reason, said in [
        ("failed", "A secret", "failed"),
        ("paused", "A secret", "is paused"),
        ("paused", "The monthly cap of $1 for the site", "waits at a monthly cap"),
    ]:
        Run.objects.update(status=status, reason=reason)
        assert f"Needs attention shop: Run {run.pk} {said}." in words(as_viewer)
        assert reason not in words(as_viewer)
    queue_run()
    assert "Needs attention" not in words(as_viewer)
    troubles = {"failure": "No <b>folder</b>.", "waits_for": "Next month."}
    Schedule.objects.create(source=run.source, cron="0 3 * * *", next_at=timezone.now(), **troubles)
    text = words(as_viewer)
    assert "Its schedule failed: No &lt;b&gt;folder&lt;/b&gt;." in text
    assert "A scheduled run waits: Next month." in text


def test_weeks_begin_on_monday_and_the_chart_needs_no_inline_style(as_viewer, monkeypatch):
    monday = datetime(2026, 3, 2, tzinfo=UTC)
    monkeypatch.setattr(timezone, "now", lambda: monday + timedelta(days=2))
    source = Source.objects.create(identity="shop", name="shop")
    add_case(source, opened_at=monday - timedelta(seconds=1), closed_at=monday, state="fixed")
    add_case(source, opened_at=monday)
    add_case(source, opened_at=monday, origin=0)
    old = add_case(source, "", opened_at=monday - timedelta(weeks=12))
    page = as_viewer.get("/")
    weeks = [(week.opened.cases, week.closed.cases) for week in page.context["chart"].weeks]
    assert weeks == [(0, 0)] * 10 + [(1, 0), (1, 1)]
    assert page.context["rows"][0].oldest == old.opened_at
    assert "shop 1 high 1 unrated" in words(as_viewer)
    assert "Week ofOpenedClosed" in words(as_viewer)
    assert page.text.count("<rect") == 3
    assert not re.search(r"\sstyle=|<style", page.text)


def test_only_what_the_user_sees_is_counted(as_viewer, monkeypatch):
    for name, dollars in [("shop", 2), ("vault", 40)]:
        source = Source.objects.create(identity=name, name=name)
        add_case(source)
        MonthlySpend.objects.create(month=month_of(), source=source, dollars=dollars)
        MonthlySpend.objects.create(month="2020-01-01", source=source, dollars=7)
    Schedule.objects.create(source=source, next_at=timezone.now(), failure="It is gone.")
    assert "$42.00" in words(as_viewer)
    monkeypatch.setattr(SourceQuerySet, "visible_to", lambda rows, user: rows.filter(name="shop"))
    text = words(as_viewer)
    assert "1 opened 0 closed" in text
    assert "Open cases 1 1 high" in text
    assert not re.search(r"vault|\$4|\$9|It is gone", text)


def test_more_sources_take_no_more_queries(queue_run, as_admin, tmp_path):
    def queries_with(*names):
        for name in names:
            source = queue_run(path=str(make_repo(tmp_path, PROJECT, name=name))).source
            add_case(source)
            Schedule.objects.create(source=source, next_at=timezone.now(), failure="It is gone.")
        Run.objects.update(status="running")
        recount_changed()
        with CaptureQueriesContext(connection) as queries:
            assert names[-1] in words(as_admin)
        return len(queries)

    assert queries_with("one") == queries_with("two", "three", "four")


def test_restricted_namesakes_are_told_apart_for_those_who_see_them(
    audit, tmp_path, admin, as_admin, viewer, as_viewer
):
    for owner in ("east", "west"):
        (tmp_path / owner).mkdir()
        source = audit(path=str(make_repo(tmp_path / owner, PROJECT, name="shop"))).source
    Source.objects.update(restricted=True)
    source.users.add(viewer)
    Case.objects.update(assignee=admin, opened_at=timezone.now() - timedelta(days=900))

    for url in ("/", "/findings/", "/inbox/"):
        assert {"east/shop", "west/shop"} <= set(re.findall(r"\w+/shop", as_admin.get(url).text))
        assert "/shop" not in as_viewer.get(url).text


def test_a_viewer_is_not_led_to_a_schedule_that_they_cannot_open(as_viewer, as_member):
    source = Source.objects.create(identity="shop", name="shop")
    Schedule.objects.create(source=source, next_at=timezone.now(), failure="It is gone.")
    link = f"/sources/{source.pk}/schedule/"

    assert [link in client.get("/").text for client in (as_viewer, as_member)] == [False, True]


def test_the_pages_of_a_source_lie_under_the_overview(as_admin):
    source = Source.objects.create(identity="shop", name="shop")

    for url in ("/", "/sources/add/", f"/sources/{source.pk}/", f"/sources/{source.pk}/settings/"):
        assert re.findall(r'aria-current="true">(\w+)', as_admin.get(url).text) == ["Overview"]

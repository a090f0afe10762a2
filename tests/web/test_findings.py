"""Cases across sources, on the page and in the API."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from runs.execution.delete import delete_run
from runs.models import Case, SiteSettings
from tests.support.api import with_token
from tests.support.cases import QUEUE, VIEWS, case_in, dismiss, mark
from tests.support.repos import commit, make_repo


@pytest.fixture
def api(member):
    client = with_token(member)
    return lambda **query: client.get("/api/v1/cases", query)


def shown(client, **query):
    return [row.case for _, row in client.get("/findings/", query).context["rows"]]


@pytest.mark.slow
def test_cases_of_all_sources_are_filtered_alike_on_the_page_and_in_the_api(
    audit, tmp_path, member, as_member, api
):
    shop = audit()
    blog = audit(path=str(make_repo(tmp_path, {"x.py": "eval(text)\n"}, name="blog")))
    mine, late, other = case_in(shop, VIEWS), case_in(shop, QUEUE), case_in(blog, "x.py")
    mark(mine, "confirmed", assignee=member, severity="low")
    Case.objects.filter(source=shop.source).update(opened_at=timezone.now() - timedelta(100))
    delete_run(blog, None)

    def listed(**query):
        return [item["id"] for item in api(**query).json()["items"]]

    assert as_member.get("/sources/").url == "/"
    assert sorted(shown(as_member)) == listed() == sorted([mine.pk, late.pk, other.pk])
    assert shown(as_member, source=other.source_id) == listed(source=other.source_id) == [other.pk]
    assert shown(as_member, mine=1) == listed(assignee=member.username) == [mine.pk]
    assert listed(severity="low") == listed(state="confirmed") == [mine.pk]
    assert shown(as_member, overdue=1) == [late.pk]
    assert shown(as_member, overdue=1, mine=1) == shown(as_member, source="x") == []
    assert shown(as_member, sort="due") == [late.pk, other.pk, mine.pk]
    page = as_member.get("/findings/", {"group": "source"})
    assert [heading for heading, _ in page.context["rows"]] == ["blog", "shop", "shop"]
    assert page.text.count("Overdue since") == 1

    assert [item["id"] for item in api().json()["items"] if item["overdue"]] == [late.pk]
    last = api(limit=1, offset=2).json()
    assert (last["count"], last["items"][0]["file"], last["items"][0]["line"]) == (3, "x.py", 1)
    assert [api(source=999).status_code, api(severity="dire").status_code] == [404, 422]
    assert api(assignee="a\0").status_code < 500


def test_the_api_masks_a_secret_in_a_reason(audit, repo, api):
    secret = "hT7vQ2mZp9Lx4Rk8Wd3N"
    commit(repo, {"app/settings.py": f'DB_PASSWORD = "{secret}"\n'})
    mark(case_in(audit(), VIEWS), "accepted_risk", reason=f"It needs {secret}.")
    assert api(state="accepted_risk").json()["items"][0]["reason"] == "It needs [masked]."
    assert secret not in api().text


def test_an_admin_sets_the_days(as_admin):
    assert "greater than or equal to 1" in as_admin.post("/due-dates/", {"high": -1}).text
    assert SiteSettings.load().due_days["high"] == 30
    assert as_admin.post("/due-dates/", {"high": 3, "low": ""}).status_code == 302
    assert SiteSettings.load().due_days == {"high": 3}


def test_dates_follow_the_state_and_are_recovered_from_the_history(audit):
    run = audit()
    back, dismissed = case_in(run, VIEWS), case_in(run, QUEUE)
    mark(back, "fixed")
    dismiss(dismissed)
    closed_at = Case.objects.get(pk=dismissed.pk).closed_at
    mark(dismissed, "accepted_risk")
    again = audit()

    def check():
        back.refresh_from_db()
        dismissed.refresh_from_db()
        assert back.closed_at is None
        assert again.created_at < back.opened_at < finished
        assert dismissed.opened_at < closed_at <= dismissed.closed_at
        assert dismissed.closed_at < dismissed.log.last().created_at

    finished = timezone.now()
    check()
    Case.objects.update(opened_at=timezone.now(), closed_at=None)
    import_module("runs.migrations.0020_past_case_dates").date_past_cases(apps, None)
    check()

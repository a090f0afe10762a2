import json

import pytest
from django.contrib.auth.models import Group
from django.db import connections

from runs.accounts.launch_policy import allow
from runs.models import Source
from tests.support.api import with_token
from tests.support.repos import make_repo
from tests.support.reviews import StandInHost


@pytest.fixture
def shop(admin, repo):
    created = call(admin, "POST", path=str(repo), provider="offline", notes="Ours.", budget="$2")
    assert created.status_code == 201, created.text
    return created.json()


def call(user, method, address="", /, **body):
    url = f"/api/v1/sources{address}"
    return with_token(user).generic(method, url, json.dumps(body), "application/json")


def test_a_change_touches_only_the_fields_that_were_sent(admin, shop):
    address = f"/{shop['id']}"
    call(admin, "PATCH", address, schedule="daily", exclude=["docs/"], monthly_budget=9)
    call(admin, "PATCH", address, time_zone="Europe/Paris", budget=None)

    changed = {"schedule": "daily", "time_zone": "Europe/Paris", "exclude": ["docs/"]}
    expected = shop | changed | {"budget": None, "monthly_budget": 9}
    assert (shop["budget"], shop["notes"]) == (2, "Ours.")
    assert call(admin, "GET", address).json() == expected
    assert call(admin, "GET").json() == {"count": 1, "items": [expected]}


def test_a_restricted_source_is_there_only_for_those_named(admin, member, viewer, shop):
    address = f"/{shop['id']}"
    assert call(admin, "PATCH", address, restricted=True, users=["vera"]).json()["users"] == [
        "vera"
    ]

    assert [call(user, "GET", address).status_code for user in (viewer, member)] == [200, 404]
    assert call(member, "GET").json()["count"] == 0


@pytest.mark.parametrize("fault", [{"schedule": "often"}, {"users": ["nobody"]}, {"brief": "none"}])
def test_one_bad_field_stores_nothing(admin, repo, fault):
    refused = call(admin, "POST", path=str(repo), provider="offline", **fault)

    assert (refused.status_code, Source.objects.count()) == (400, 0)


@pytest.mark.parametrize("change", [{"restricted": True}, {"monthly_budget": None}])
def test_a_member_changes_neither_access_nor_the_cap(member, shop, repo, change):
    allow(str(repo))

    refused = call(member, "PATCH", f"/{shop['id']}", notes="Mine.", **change)

    assert (refused.status_code, Source.objects.get().notes) == (403, "Ours.")


def test_only_an_admin_is_told_who_sees_a_source(admin, viewer, shop):
    address = f"/{shop['id']}"
    Group.objects.create(name="Takeover")
    call(admin, "PATCH", address, restricted=True, users=["vera"], groups=["Takeover"])

    assert call(admin, "GET").json()["items"][0]["groups"] == ["Takeover"]
    for told in (call(viewer, "GET", address).json(), *call(viewer, "GET").json()["items"]):
        assert (told["restricted"], told["users"], told["groups"]) == (True, None, None)


def test_a_time_zone_with_no_schedule_is_refused(admin, shop):
    refused = call(admin, "PATCH", f"/{shop['id']}", time_zone="Europe/Paris")

    assert (refused.status_code, "schedule" in refused.text) == (400, True)


def test_a_pasted_page_is_cloned_outside_any_transaction(
    transactional_db, admin, service, tmp_path
):
    def answer(request):
        held.append(ours.in_atomic_block)
        request.path = request.path.replace("/shop/", "/shop.git/")
        return host(request)

    held, ours, service.answer = [], connections["default"], answer
    host = StandInHost(make_repo(tmp_path, {"app/a.py": "1\n"}, "shop"))
    page = f"{service.url}/acme/shop/tree/main"
    created = call(admin, "POST", repo=page, provider="offline").json()
    assert set(held) == {False}
    held.clear()
    assert call(admin, "PATCH", f"/{created['id']}", repo=f"{page}/app").status_code == 400
    assert set(held) == {False}


def test_a_page_of_a_restricted_source_is_not_cloned(admin, member, service):
    asked = []
    service.answer = lambda request: asked.append(request) or (404, "")
    allow(service.url.removeprefix("http://"))
    call(admin, "POST", repo=f"{service.url}/acme/shop.git", provider="offline", restricted=True)
    refused = call(member, "POST", repo=f"{service.url}/acme/shop/tree/next", provider="offline")
    assert ("That source is not open to you" in refused.text, asked) == (True, [])

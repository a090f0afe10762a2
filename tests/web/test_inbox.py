"""The Inbox holds a user's assignments, mentions and overdue cases."""

from datetime import timedelta

import pytest
from django.utils import timezone

from runs.cases import triage
from runs.models import Case, Source
from runs.models.sources import SourceQuerySet
from runs.web.presenters.inbox import waiting_count


@pytest.fixture
def case(db):
    source = Source.objects.create(identity="/srv/shop", name="shop")
    claim = {"origin": 2, "severity": "high", "verification": "confirmed"}
    return Case.objects.create(source=source, title="A <b>flaw</b>", claim=claim)


def decide(user, case, comment="", **values):
    case.refresh_from_db()
    return triage.decide(user, {case.pk: case.version}, values, comment)


def test_an_assignment_stands_while_the_case_is_open_and_theirs(case, admin, member, as_member):
    batch = decide(admin, case, assignee=member)
    page = as_member.get("/inbox/").text
    assert "ada assigned it to you" in page
    assert f'/sources/{case.source_id}/?case={case.pk}">A &lt;b&gt;flaw' in page
    assert "flaw" not in as_member.get("/inbox/?run=1").text
    triage.undo(admin, batch)
    assert waiting_count(member) == 0
    decide(admin, case, assignee=member)
    assert waiting_count(member) == 1
    batch = decide(admin, case, assignee=admin)
    assert (waiting_count(member), waiting_count(admin)) == (0, 0)
    triage.undo(admin, batch)
    assert waiting_count(member) == 1
    decide(admin, case, state="fixed")
    assert waiting_count(member) == 0


def test_a_mention_tells_each_named_user_once(case, admin, member, viewer):
    batch = decide(admin, case, "@ada, @nobody, bob@vera, @max and @Max.", state="confirmed")
    assert [waiting_count(user) for user in (admin, member, viewer)] == [0, 1, 0]
    triage.undo(admin, batch)
    assert waiting_count(member) == 0


def test_a_user_clears_only_their_own_and_only_what_they_saw(
    case, admin, member, viewer, as_viewer
):
    for _ in range(4):
        decide(admin, case, "@vera @max")
    first, _, third, last = viewer.notices.order_by("pk")
    for notice in (first.pk, member.notices.first().pk, "x"):
        as_viewer.post("/inbox/clear/", {"notice": notice})
    assert waiting_count(viewer) == 3
    as_viewer.post("/inbox/clear/", {"up_to": third.pk})
    assert (viewer.notices.get(), waiting_count(member)) == (last, 4)


def test_an_overdue_case_waits_for_its_assignee(case, admin, member, as_member):
    decide(member, case, assignee=member)
    assert waiting_count(member) == 0
    Case.objects.update(opened_at=timezone.now() - timedelta(31))
    assert (waiting_count(member), waiting_count(admin)) == (1, 0)
    assert "Yours, and overdue" in as_member.get("/inbox/").text


def test_nothing_shows_of_a_source_that_is_now_hidden(case, admin, member, as_member, monkeypatch):
    decide(admin, case, "@max", assignee=member)
    Case.objects.update(opened_at=timezone.now() - timedelta(31))
    assert waiting_count(member) == 3
    monkeypatch.setattr(SourceQuerySet, "visible_to", lambda self, user: self.none())
    assert waiting_count(member) == 0
    assert "flaw" not in as_member.get("/inbox/").text

"""A source's Pull requests tab, and the reviews that wait in the Inbox."""

from datetime import timedelta

import pytest
from django.utils import timezone

from runs.hosts.records import Repository
from runs.models import HostedRepository, Review, Source
from runs.watching.picking import pick
from runs.web.presenters.inbox import waiting_count
from tests.support.picked import hosted_at, stored_host, waiting_review

ON = {"reviews_pull_requests": "on", "fail_on": "medium"}


@pytest.fixture
def hosted(admin):
    pick(stored_host(), admin, [Repository("acme/shop", "main", True)], "offline")
    later = timezone.now() + timedelta(hours=1)
    HostedRepository.objects.update(reviews_pull_requests=True, poll_at=later)
    return HostedRepository.objects.get()


def test_only_an_admin_chooses_details_in_public(hosted, as_member, as_admin):
    def save(client, form):
        assert client.post(f"/sources/{hosted.pk}/pull-requests/", form).status_code == 302
        stored = ("reviews_pull_requests", "fail_on", "details_in_public", "reviewer__username")
        return HostedRepository.objects.values_list(*stored).get()

    assert save(as_member, ON | {"details_in_public": "on"}) == (True, "medium", False, "max")
    assert save(as_admin, ON | {"details_in_public": "on"}) == (True, "medium", True, "ada")
    assert save(as_member, {"fail_on": "low"}) == (False, "low", True, "max")


def test_settings_that_cannot_run_are_refused(hosted, as_member):
    Source.objects.update(options={"repo": hosted.clone_url, "provider": "gone"})
    assert "could not start" in as_member.post(f"/sources/{hosted.pk}/pull-requests/", ON).text
    assert HostedRepository.objects.get().reviewer is None


def test_the_tab_shows_the_failure_and_each_reviews_run(audit, as_member):
    run = audit()
    tab = f"/sources/{run.source_id}/pull-requests/"
    assert "not linked to a git host" in as_member.get(tab).text
    hosted = hosted_at(run.source)
    waiting_review(hosted, state="started", run=run, title="<b>Hi</b>", web_url="javascript:1")
    HostedRepository.objects.update(failure="It did not answer.")
    page = as_member.get(tab).text
    for part in ("It did not answer.", f'href="{run.get_absolute_url()}"', "&lt;b&gt;Hi"):
        assert part in page
    assert "javascript:" not in page


@pytest.mark.parametrize(("form", "state"), [({"approve": "yes"}, "approved"), ({}, "declined")])
def test_a_member_decides_once_for_one_head(hosted, member, as_member, as_viewer, form, state):
    review, other = waiting_review(hosted), waiting_review(hosted, head="b" * 40)
    url = f"/reviews/{review.pk}/decide/"
    assert waiting_count(member) == 2
    assert url in as_member.get("/inbox/").text
    assert url not in as_viewer.get("/inbox/").text
    as_member.post(url, form)
    assert "no longer waits" in as_member.post(url, {"approve": "yes"}, follow=True).text
    review.refresh_from_db()
    assert (review.state, review.decided_by) == (state, member)
    assert review.repository.poll_at <= timezone.now()
    assert Review.objects.get(state="waiting") == other
    HostedRepository.objects.update(reviews_pull_requests=False)
    assert waiting_count(member) == 0


def test_a_head_that_was_replaced_cannot_be_approved(hosted, as_member):
    review = waiting_review(hosted, state="superseded")
    as_member.post(f"/reviews/{review.pk}/decide/", {"approve": "yes"})
    assert Review.objects.get().state == "superseded"


def test_neither_approving_nor_saving_ends_a_wait_that_the_host_asked_for(hosted, as_member):
    HostedRepository.objects.update(failure="It said to slow down.")
    as_member.post(f"/reviews/{waiting_review(hosted).pk}/decide/", {"approve": "yes"})
    as_member.post(f"/sources/{hosted.pk}/pull-requests/", ON)
    now = HostedRepository.objects.get()
    assert (now.poll_at, now.fail_on) == (hosted.poll_at, "medium")
    assert Review.objects.get().state == "approved"


@pytest.mark.parametrize(("action", "left"), [("unlink/{}", 1), ("delete", 0)])
def test_unlinking_cancels_its_reviews_and_keeps_its_source(
    queue_run, admin, as_admin, action, left
):
    run = queue_run()
    hosted = hosted_at(run.source)
    pick(hosted.host, admin, [Repository("acme/docs", "main", True)], "offline")
    waiting_review(hosted, state="started", run=run)
    assert as_admin.post(f"/hosts/{hosted.host_id}/{action.format(hosted.pk)}/").status_code == 302
    run.refresh_from_db()
    assert (run.status, Source.objects.count()) == ("cancelled", 2)
    assert [one.name for one in HostedRepository.objects.all()] == ["acme/docs"] * left


def test_a_member_cannot_turn_off_reviews_of_a_source_closed_to_them(hosted, as_member, tmp_path):
    Source.objects.update(options={"path": str(tmp_path), "provider": "offline"})
    page = as_member.post(f"/sources/{hosted.pk}/pull-requests/", {"fail_on": "low"})
    assert "not open to members" in page.text
    assert HostedRepository.objects.get().reviews_pull_requests

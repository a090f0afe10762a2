import pytest

from runs.hosts.gitlab import GitLab
from runs.hosts.records import HostError
from tests.support.gitlab import GitLabStandIn
from tests.support.stand_in import FORK_HEAD, HEAD, TOKEN


@pytest.fixture
def site(service):
    return GitLabStandIn(service)


@pytest.fixture
def host(site):
    with GitLab(site.url, TOKEN) as host:
        yield host


def test_a_token_needs_a_scope_and_a_role(site, host):
    site.role = 20
    assert host.missing_permissions() == ["the Developer role"]
    site.scopes = ["read_api", "write_repository"]
    assert host.missing_permissions() == ["api"]


@pytest.mark.parametrize("groups", [["acme", "acme/web"], []])
def test_subgroups_are_owners_even_for_a_projects_token(site, host, groups):
    site.groups = groups
    assert host.owners() == ["bot", "acme", "acme/web"]
    assert [one.name for one in host.repositories("acme/web")] == [site.name]


def test_a_comment_that_became_a_thread_is_still_ours(site, host):
    site.add_note("Summary", kind="DiscussionNote")
    assert [one.body for one in host.own_comments(site.name, 1)] == ["Summary"]


def test_a_forks_status_names_the_merge_requests_ref(site, host):
    host.set_status(site.name, FORK_HEAD, "failure", "1 new", "")
    assert site.statuses[0]["ref"] == "refs/merge-requests/2/head"


def test_only_a_locked_status_is_a_conflict_that_passes(site, host, service):
    service.answer = lambda request: (409, {"message": "Conflict"})
    with pytest.raises(HostError) as locked:
        host.set_status(site.name, HEAD, "pending", "Reading", "")
    with pytest.raises(HostError) as doubled:
        host.open_pull_request(site.name, "work", "main", "Work", "")
    assert (locked.value.is_passing, doubled.value.is_passing) == (True, False)


def test_a_webhook_carries_the_secret():
    assert GitLab.is_signed({"X-Gitlab-Token": "secret"}, b"{}", "secret")
    assert not GitLab.is_signed({}, b"{}", "")
    for headers in ({}, {"X-Gitlab-Token": "other"}, {"X-Gitlab-Token": "é"}):
        assert not GitLab.is_signed(headers, b"{}", "secret")

"""What GitHub's and GitLab's adapters must both do, each against its stand-in."""

import pytest

from runs.hosts.connecting import ADAPTERS, connect
from runs.hosts.records import HostError, Repository
from runs.models import GitHost
from tests.support.github import GitHubStandIn
from tests.support.gitlab import GitLabStandIn
from tests.support.stand_in import FORK_HEAD, HEAD, LINE, NEWER_HEAD, PATH, TOKEN

LINK = "http://127.0.0.1/runs/1/"


@pytest.fixture(params=[GitHubStandIn, GitLabStandIn])
def site(request, service):
    return request.param(service)


@pytest.fixture
def host(site):
    with connect(GitHost(kind=site.kind, url=site.url, token=TOKEN)) as host:
        yield host


def test_repositories_are_listed_over_pages(site, host):
    assert host.missing_permissions() == []
    assert host.owners()[:2] == ["bot", "acme"]
    assert host.repositories("acme") == [
        Repository(site.name, "main", is_public=False),
        Repository("acme/site", "main", is_public=True, is_archived=True),
        Repository("acme/wiki", "main", is_public=True),
    ]
    assert [one.name for one in host.repositories("bot")] == ["bot/notes"]
    assert host.repository(site.name) == Repository(site.name, "main", is_public=False)


def test_forks_and_strangers_are_told_apart(site, host):
    pulls = host.open_pull_requests(site.name)
    assert [(p.number, p.author, p.is_fork, p.is_draft) for p in pulls] == [
        (1, "dev", False, False),
        (2, "stranger", True, True),
        (3, "stranger", True, False),
    ]
    assert (pulls[0].head, pulls[0].base_branch) == (NEWER_HEAD, "main")
    users = ("dev", "reader", "stranger", "nobody[bot]")
    assert [user for user in users if host.can_write(site.name, user)] == ["dev"]


def test_only_our_own_comments_are_found(site, host):
    site.add_noise("First")
    host.add_comment(site.name, 1, "First")
    host.add_line_comment(site.name, 1, HEAD, PATH, LINE, "Here")
    [comment] = host.own_comments(site.name, 1)
    host.edit_comment(site.name, 1, comment.id, "Second")
    assert [one.body for one in host.own_comments(site.name, 1)] == ["Second"]
    assert [one.body for one in host.own_line_comments(site.name, 1)] == ["Here"]


@pytest.mark.parametrize(("head", "line"), [(HEAD, LINE + 1), (FORK_HEAD, LINE)])
def test_a_line_outside_the_change_is_refused_for_good(site, host, head, line):
    with pytest.raises(HostError, match=r"line|commit_id|no version") as caught:
        host.add_line_comment(site.name, 1, head, PATH, line, "Here")
    assert not caught.value.is_passing


@pytest.mark.parametrize("commit", [HEAD, FORK_HEAD])
def test_any_status_can_follow_any_other(site, host, commit):
    for before in site.states:
        for status, shown in site.states.items():
            host.set_status(site.name, commit, before, "Before", LINK)
            host.set_status(site.name, commit, status, "After", LINK)
            last = site.statuses[-1]
            assert (last["state"], last["name"], last["target_url"]) == (shown, "swarmweb", LINK)
    with pytest.raises(HostError, match="404"):
        host.set_status(site.name, "0" * 40, "pending", "Unknown commit", LINK)


@pytest.mark.parametrize("link", ["", LINK + "x" * 300])
def test_a_status_is_made_to_fit(site, host, link):
    host.set_status(site.name, HEAD, "failure", "1 new 🐛" * 99, link)
    [status] = site.statuses
    assert status["description"].startswith("1 new") and status["description"].endswith("…")


def test_an_issue_is_found_again_after_it_is_closed(site, host):
    site.add_noise("<!-- case-1 -->")
    assert host.find_own_issue(site.name, "case-1") is None
    address = host.open_issue(site.name, "Flaw " * 99, "<!-- case-1 -->")
    site.issues[-1]["state"] = "closed"
    assert host.find_own_issue(site.name, "case-1") == address


def test_a_pull_request_is_found_by_its_branch_but_not_a_forks(site, host):
    assert host.find_pull_request(site.name, "old").endswith("/4")
    assert host.find_pull_request(site.name, "fix") is None
    address = host.open_pull_request(site.name, "fix", "main", "Fix " * 99, "Text")
    assert host.find_pull_request(site.name, "fix") == address


def test_a_wrong_token_is_not_a_missing_permission(site):
    with ADAPTERS[site.kind](site.url, "wrong") as host, pytest.raises(HostError) as caught:
        host.missing_permissions()
    assert (caught.value.status, caught.value.is_passing) == (401, False)


@pytest.mark.parametrize(
    ("answer", "wait", "is_passing"),
    [
        ((429, "Slow down", {"Retry-After": "7"}), 7, True),
        ((429, "Slow down"), 60, True),
        ((502, "<h1>Down</h1>"), None, True),
        ((403, {"message": f"Not for {TOKEN}"}), None, False),
        ((301, "", {"Location": "/moved"}), None, False),
    ],
)
def test_refusals_say_whether_to_try_again(site, host, service, answer, wait, is_passing):
    service.answer = lambda request: answer
    with pytest.raises(HostError) as caught:
        host.can_write(site.name, "dev")
    assert (caught.value.retry_after, caught.value.is_passing) == (wait, is_passing)
    assert TOKEN not in str(caught.value)
    assert len(service.requests) == 1


def test_a_web_page_is_not_taken_for_the_api(host, service):
    service.answer = lambda request: (200, "<p>Sign in</p>")
    with pytest.raises(HostError, match="did not answer as"):
        host.missing_permissions()

"""A team's way through Swarmweb and a real Gitea."""

import pytest

from runs.models import Review, Run
from tests.support.reviews import FLAWED, MENDED, SAFE, poll, send, work

pytestmark = pytest.mark.slow


def status_of(gitea, name, commit):
    return gitea.api("GET", f"/repos/{name}/commits/{commit}/status")["state"]


def the_comment(gitea, name, number):
    [comment] = gitea.api("GET", f"/repos/{name}/issues/{number}/comments")
    return comment["body"]


def line_comments(gitea, name, number):
    reviews = f"/repos/{name}/pulls/{number}/reviews"
    return [
        (comment["path"], comment["position"])
        for review in gitea.api("GET", reviews)
        for comment in gitea.api("GET", f"{reviews}/{review['id']}/comments")
    ]


def test_a_flaw_fails_its_pull_request_until_it_is_fixed(gitea, review_at):
    name = gitea.make_repository({"app/views.py": SAFE})
    review_at(gitea.url, gitea.token, name)

    flawed = gitea.push(name, {"app/views.py": FLAWED}, new_branch="totals")
    number = gitea.open_pull_request(name, "totals")
    poll()
    send()
    assert status_of(gitea, name, flawed) == "pending"
    work()
    assert status_of(gitea, name, flawed) == "failure"
    assert "Code injection in app/views.py" in the_comment(gitea, name, number)
    assert line_comments(gitea, name, number) == [("app/views.py", 6)]

    mended = gitea.push(name, {"app/views.py": MENDED}, branch="totals")
    work()
    assert [status_of(gitea, name, head) for head in (flawed, mended)] == ["failure", "success"]
    comment = the_comment(gitea, name, number)
    assert "No new findings" in comment
    assert "This change fixes 1 finding" in comment
    assert len(line_comments(gitea, name, number)) == 1


def test_a_strangers_fork_of_a_public_repository_waits_and_gets_only_counts(gitea, review_at):
    name = gitea.make_repository({"app/views.py": SAFE}, private=False)
    review_at(gitea.url, gitea.token, name)
    fork = gitea.api("POST", f"/repos/{name}/forks", {}, user="stranger")["full_name"]
    head = gitea.push(fork, {"app/views.py": FLAWED}, new_branch="totals", user="stranger")
    number = gitea.open_pull_request(name, "stranger:totals", user="stranger")
    work()
    assert (status_of(gitea, name, head), Run.objects.count()) == ("pending", 0)

    Review.objects.update(state="approved")
    work()
    assert status_of(gitea, name, head) == "failure"
    comment = the_comment(gitea, name, number)
    assert "1 new finding (1 high)" in comment
    assert "views.py" not in comment
    assert line_comments(gitea, name, number) == []

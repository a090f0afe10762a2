"""A review at a real Gitea. tests/browser/test_hosts.py follows a member's pull request."""

import pytest

from runs.models import Review, Run
from tests.support.reviews import FLAWED, SAFE, work

pytestmark = pytest.mark.slow


def test_a_strangers_fork_of_a_public_repository_waits_and_gets_only_counts(gitea, review_at):
    name = gitea.make_repository({"app/views.py": SAFE}, private=False)
    review_at(gitea.url, gitea.token, name)
    fork = gitea.api("POST", f"/repos/{name}/forks", {}, user="stranger")["full_name"]
    head = gitea.push(fork, {"app/views.py": FLAWED}, new_branch="totals", user="stranger")
    number = gitea.open_pull_request(name, "stranger:totals", user="stranger")
    work()
    assert (gitea.status_of(name, head), Run.objects.count()) == ("pending", 0)

    Review.objects.update(state="approved")
    work()
    assert gitea.status_of(name, head) == "failure"
    [comment] = gitea.comments(name, number)
    assert "1 new finding (1 high)" in comment
    assert "views.py" not in comment
    assert gitea.line_comments(name, number) == []

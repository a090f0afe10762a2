import pytest

from runs.errors import InputError
from runs.hosts.gitea import Gitea
from runs.hosts.records import HostError, Repository
from runs.models import GitHost, HostedRepository
from runs.options import RunOptions
from runs.sources.ingest import identify, load_source
from runs.sources.saved import remember_source
from tests.support.gitea import PASSWORD
from tests.support.repos import commit, git

pytestmark = pytest.mark.slow


@pytest.fixture
def host(gitea):
    with Gitea(gitea.url, gitea.token) as host:
        yield host


def test_missing_permissions_are_named(gitea, host):
    assert host.missing_permissions() == []
    with Gitea(gitea.url, gitea.token_with(["read:user", "read:repository"])) as weak:
        assert weak.missing_permissions() == [
            "read:organization",
            "write:repository",
            "write:issue",
        ]
    with Gitea(gitea.url, "wrong") as wrong, pytest.raises(HostError) as caught:
        wrong.missing_permissions()
    assert (caught.value.status, caught.value.is_passing) == (401, False)


def test_a_pull_request_is_read_and_written_to(gitea, host, monkeypatch):
    monkeypatch.setattr(Gitea, "page_size", {"limit": 1})
    name, other = (gitea.make_repository({"a.py": "one\n"}, private) for private in (True, False))
    assert host.owners() == ["bot", "acme"]
    assert {Repository(name, "main", False), Repository(other, "main", True)} <= {
        *host.repositories("acme")
    }
    head = gitea.push(name, {"a.py": "one\ntwo\n"}, new_branch="work")
    assert host.find_pull_request(name, "work") is None
    address = host.open_pull_request(name, "work", "main", "Work", "Text")
    [pull] = host.open_pull_requests(name)
    assert (pull.head, pull.author, pull.base_branch, pull.is_fork) == (head, "bot", "main", False)
    assert pull.web_url == address == host.find_pull_request(name, "work")
    assert [host.can_write(other, user) for user in ("bot", "stranger")] == [True, False]

    gitea.api("POST", f"/repos/{name}/issues/{pull.number}/comments", {"body": "Not ours"})
    host.add_comment(name, pull.number, "First")
    [comment] = host.own_comments(name, pull.number)
    host.edit_comment(name, pull.number, comment.id, "Second")
    assert [comment.body for comment in host.own_comments(name, pull.number)] == ["Second"]
    for body in ("Here", "And here"):
        host.add_line_comment(name, pull.number, head, "a.py", 2, body)
    assert [c.body for c in host.own_line_comments(name, pull.number)] == ["Here", "And here"]
    host.set_status(name, head, "failure", "1 new", "http://127.0.0.1/runs/1/")
    assert gitea.api("GET", f"/repos/{name}/commits/{head}/status")["state"] == "failure"

    assert host.find_own_issue(name, "case-1") is None
    assert host.open_issue(name, "Flaw", "<!-- case-1 -->") == host.find_own_issue(name, "case-1")


def test_a_head_that_was_pushed_to_no_branch_counts_as_a_forks(gitea, host, tmp_path):
    name = gitea.make_repository({"a.py": "one\n"}, private=False)
    git(tmp_path, "clone", "-q", f"{gitea.url}/{name}.git", ".")
    commit(tmp_path, {"a.py": "two\n"})
    address = gitea.url.replace("//", f"//stranger:{PASSWORD}@")
    git(tmp_path, "push", "-q", f"{address}/{name}.git", "HEAD:refs/for/main/work")
    assert [pull.is_fork for pull in host.open_pull_requests(name)] == [True]


def test_the_token_clones_only_what_was_picked(gitea, db):
    name = gitea.make_repository({"a.py": "one\n"})
    stored = GitHost.objects.create(kind="gitea", url=gitea.url, token=gitea.token)
    options = RunOptions(repo=f"{gitea.url}/{name}.git")
    with pytest.raises(InputError, match="Cannot clone"):
        load_source(options)

    HostedRepository.objects.create(
        source=remember_source(identify(options)), host=stored, name=name
    )
    assert "a.py" in load_source(options).workspace

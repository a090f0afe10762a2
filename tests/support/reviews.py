"""Reviews of pull requests: a worker's round of chores, and a small Gitea-shaped stand-in."""

import re

import pytest
from django.utils import timezone

from runs import outbox
from runs.engine.agent import retries
from runs.models import Delivery, GitHost, HostedRepository, Provider, ProviderModel, Run
from runs.watching.deliveries import HANDLERS
from runs.watching.reviews.polling import poll_due
from runs.watching.reviews.updates import queue_updates
from runs.watching.sources import add_source
from tests.support.repos import commit, git, make_repo
from tests.support.swarm import drive

SAFE = "def search(request):\n    return find(request.query)\n"
FLAWED = SAFE + "\n\ndef total(request):\n    return eval(request.formula)\n"
MENDED = SAFE + "\n\ndef total(request):\n    return sum(parse(request))\n"


def poll():
    HostedRepository.objects.update(poll_at=timezone.now())
    poll_due()


def send():
    queue_updates()
    Delivery.objects.update(retry_at=None)
    for thread in outbox.send_due(HANDLERS):
        thread.join()


def work():
    """All that a worker would do about the pull requests as they stand."""
    poll()
    for run in Run.objects.filter(status="queued").order_by("pk"):
        drive(run)
    send()
    assert not Delivery.objects.exclude(error="").values_list("error")


@pytest.fixture
def review_at(transactional_db, endpoint, admin, monkeypatch):
    """`review_at(url, token, name)` connects a host, and turns reviews on for a repository."""
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr(retries, "MAX_BACKOFF_SECONDS", 0.01)
    provider = Provider.objects.create(
        name="lab", base_url=endpoint.url, api="chat", default_model="test-model"
    )
    ProviderModel.objects.create(
        provider=provider, name="test-model", input_price=1, output_price=2
    )

    def review_at(url, token, name):
        return HostedRepository.objects.create(
            host=GitHost.objects.create(kind="gitea", url=url, token=token),
            source=add_source(admin, {"repo": f"{url}/{name}.git", "provider": "lab"}),
            name=name,
            reviews_pull_requests=True,
            reviewer=admin,
        )

    return review_at


class StandInHost:
    """One repository, acme/shop, which git clones as plain files. Only `ada` may write to it."""

    def __init__(self, repo):
        self.repo, self.is_private = repo, True
        self.pulls, self.statuses, self.comments, self.line_comments = {}, {}, [], []
        # A path's ending, and the status that a write to it gets after it has been carried out.
        self.lost_answers = {}
        self.outage = None

    def push(self, files, number=1, author="ada", is_fork=False):
        branch = f"work-{number}"
        git(self.repo, "checkout", "-q", *([branch] if number in self.pulls else ["-b", branch]))
        head = commit(self.repo, files)
        git(self.repo, "checkout", "-q", "main")
        self.pulls[number] = {
            "number": number,
            "title": "Add totals",
            "user": {"login": author},
            "head": {"sha": head, "ref": branch, "repo_id": 2 if is_fork else 1},
            "base": {"ref": "main", "repo_id": 1},
            "html_url": f"https://git.example/acme/shop/pulls/{number}",
        }
        return head

    @property
    def comment(self):
        [only] = self.comments
        return only

    def __call__(self, request):
        path = request.path.partition("?")[0]
        if path.startswith("/acme/shop.git/"):
            if path.endswith("/info/refs"):
                git(self.repo, "update-server-info")
            file = self.repo / ".git" / path.removeprefix("/acme/shop.git/")
            return (200, file.read_bytes()) if file.is_file() else (404, "")
        if self.outage:
            return self.outage
        path = path.removeprefix("/api/v1").removeprefix("/repos/acme/shop")
        if request.method == "GET":
            return 200, self._read(re.sub(r"\d+", "N", path))
        self._write(path, request.body)
        return self.lost_answers.pop(path.rpartition("/")[2], 201), {}

    def _read(self, path):
        def ours(bodies):
            return [{"id": n, "body": b, "user": {"login": "bot"}} for n, b in enumerate(bodies)]

        return {
            "": {"full_name": "acme/shop", "default_branch": "main"}
            | {"private": self.is_private, "archived": False},
            "/user": {"login": "bot"},
            "/assignees": [{"login": "ada"}],
            "/pulls": list(self.pulls.values()),
            "/issues/N/comments": ours(self.comments),
            "/pulls/N/reviews": ours([""]),
            "/pulls/N/reviews/N/comments": ours(c["body"] for c in self.line_comments),
        }[path]

    def _write(self, path, body):
        last = path.rpartition("/")[2]
        if path.startswith("/statuses/"):
            self.statuses[last] = body["state"]
        elif last == "reviews":
            self.line_comments += body["comments"]
        elif last == "comments":
            self.comments.append(body["body"])
        else:
            self.comments[int(last)] = body["body"]


@pytest.fixture
def stand_in(service, review_at, tmp_path):
    service.answer = host = StandInHost(make_repo(tmp_path, {"app/views.py": SAFE}))
    host.hosted = review_at(service.url, "a-token-for-tests", "acme/shop")
    return host

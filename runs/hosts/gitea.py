"""Gitea and Forgejo, which share an API."""

import hmac
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx

from runs.hosts.base import CONTEXT, Host
from runs.hosts.records import Comment, HostError, PullRequest, Repository, Status

# Gitea checks a token's scope before it looks for the repository, and none can have this name.
PROBES = {
    "read:user": ("GET", "/user"),
    "read:organization": ("GET", "/user/orgs"),
    "write:repository": ("POST", "/repos/-/-/statuses/0"),
    "write:issue": ("POST", "/repos/-/-/issues"),
}


class Gitea(Host):
    label = "Gitea or Forgejo"
    page_size = {"limit": 50}

    def api_url(self) -> str:
        return f"{self.url}/api/v1"

    @cached_property
    def account(self) -> str:
        return str(self.call("GET", "/user")["login"])

    def missing_permissions(self) -> list[str]:
        missing = []
        for scope, (method, path) in PROBES.items():
            try:
                self.call(method, path)
            except HostError as error:
                if error.status == 403:
                    missing.append(scope)
                elif (method, error.status) != ("POST", 404):
                    raise
        return missing

    def owners(self) -> list[str]:
        return [self.account, *(owner["username"] for owner in self.pages("/user/orgs"))]

    def repositories(self, owner: str) -> list[Repository]:
        path = "/user/repos" if owner == self.account else f"/orgs/{quote(owner, safe='')}/repos"
        found = map(_repository, self.pages(path))
        return [one for one in found if one.name.lower().startswith(f"{owner.lower()}/")]

    def repository(self, repository: str) -> Repository:
        return _repository(self.call("GET", _path(repository)))

    def open_pull_requests(self, repository: str) -> list[PullRequest]:
        return [
            PullRequest(
                number=pull["number"],
                title=pull["title"],
                author=pull["user"]["login"],
                head=pull["head"]["sha"],
                base_branch=pull["base"]["ref"],
                # A reader can push a head that is on no branch (AGit). That is a fork's in effect.
                is_fork=_is_fork(pull) or pull["head"]["ref"].startswith("refs/pull/"),
                is_draft=bool(pull.get("draft")),
                web_url=pull["html_url"],
            )
            for pull in self.pages(f"{_path(repository)}/pulls", state="open")
        ]

    def can_write(self, repository: str, user: str) -> bool:
        # To ask for a user's permission takes an admin's token. This list is the nearest: it has
        # those who may write, and the members of teams that may read pull requests.
        writers = self.call("GET", f"{_path(repository)}/assignees")
        return any(writer["login"] == user for writer in writers)

    def own_comments(self, repository: str, number: int) -> list[Comment]:
        comments = self.call("GET", f"{_path(repository)}/issues/{number}/comments")
        return [Comment(comment["id"], comment["body"]) for comment in self._own(comments)]

    def add_comment(self, repository: str, number: int, body: str) -> None:
        self.send("POST", f"{_path(repository)}/issues/{number}/comments", json={"body": body})

    def edit_comment(self, repository: str, number: int, comment_id: int, body: str) -> None:
        self.send("PATCH", f"{_path(repository)}/issues/comments/{comment_id}", json={"body": body})

    def own_line_comments(self, repository: str, number: int) -> list[Comment]:
        reviews = f"{_path(repository)}/pulls/{number}/reviews"
        return [
            Comment(comment["id"], comment["body"])
            for review in self._own(self.pages(reviews))
            for comment in self.call("GET", f"{reviews}/{review['id']}/comments")
        ]

    def add_line_comment(
        self, repository: str, number: int, head: str, path: str, line: int, body: str
    ) -> None:
        comment = {"path": path, "new_position": line, "body": body}
        review = {"event": "COMMENT", "commit_id": head, "comments": [comment]}
        self.send("POST", f"{_path(repository)}/pulls/{number}/reviews", json=review)

    def set_status(
        self, repository: str, commit: str, status: Status, description: str, link: str
    ) -> None:
        body = {"state": status, "context": CONTEXT, "description": description, "target_url": link}
        self.send("POST", f"{_path(repository)}/statuses/{commit}", json=body)

    def find_own_issue(self, repository: str, marker: str) -> str | None:
        query = {"state": "all", "type": "issues", "created_by": self.account}
        issues = self._own(self.pages(f"{_path(repository)}/issues", **query))
        return next((issue["html_url"] for issue in issues if marker in issue["body"]), None)

    def open_issue(self, repository: str, title: str, body: str) -> str:
        issue = {"title": title, "body": body}
        return str(self.call("POST", f"{_path(repository)}/issues", json=issue)["html_url"])

    def find_pull_request(self, repository: str, branch: str) -> str | None:
        pulls = self.pages(f"{_path(repository)}/pulls", state="all", poster=self.account)
        from_branch = (p for p in pulls if p["head"]["label"] == branch and not _is_fork(p))
        return next((pull["html_url"] for pull in from_branch), None)

    def open_pull_request(
        self, repository: str, branch: str, base: str, title: str, body: str
    ) -> str:
        pull = {"head": branch, "base": base, "title": title, "body": body}
        return str(self.call("POST", f"{_path(repository)}/pulls", json=pull)["html_url"])

    @staticmethod
    def is_signed(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        given = headers.get("X-Gitea-Signature") or headers.get("X-Forgejo-Signature", "")
        expected = hmac.new(secret.encode(), body, "sha256").hexdigest()
        return hmac.compare_digest(given.encode(), expected.encode())

    def has_more(self, page: httpx.Response, seen: int) -> bool:
        # Some lists, such as reviews, give a total and no links.
        return super().has_more(page, seen) or seen < int(page.headers.get("X-Total-Count", 0))

    def _own(self, items: Iterable[Any]) -> Iterable[Any]:
        return (item for item in items if (item.get("user") or {}).get("login") == self.account)


def _path(repository: str) -> str:
    return f"/repos/{quote(repository)}"


def _repository(data: Any) -> Repository:
    return Repository(
        data["full_name"], data["default_branch"], not data["private"], data["archived"]
    )


def _is_fork(pull: Any) -> bool:
    return bool(pull["head"]["repo_id"] != pull["base"]["repo_id"])

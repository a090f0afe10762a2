"""GitHub: github.com, Enterprise Cloud and Enterprise Server."""

import hmac
import time
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from runs.engine.llm.decoding import as_object, as_objects, parse
from runs.hosts.base import CONTEXT, USUAL_WAIT_SECONDS, Host
from runs.hosts.records import Comment, HostError, PullRequest, Repository, Status
from runs.text import truncate

MAX_DESCRIPTION = 140
MAX_TITLE = 256
# What a classic token needs, and the scopes that give it.
SCOPES = {"repo": {"repo"}, "read:org": {"read:org", "write:org", "admin:org", "user"}}
# What a fine-grained token needs, and a list that is closed to it without that.
PROBES = {
    "Contents": "commits",
    "Pull requests": "pulls",
    "Issues": "issues",
    "Commit statuses": "commits/HEAD/statuses",
}


class GitHub(Host):
    label = "GitHub"

    def api_url(self) -> str:
        name = (urlsplit(self.url).hostname or "").removeprefix("www.")
        is_cloud = name == "github.com" or name.endswith(".ghe.com")
        return f"https://api.{name}" if is_cloud else f"{self.url}/api/v3"

    @cached_property
    def account(self) -> str:
        return str(self.call("GET", "/user")["login"])

    def missing_permissions(self) -> list[str]:
        response = self.send("GET", "/user")
        # Any web server can say 200.
        self._json(response)
        if (scopes := response.headers.get("X-OAuth-Scopes")) is not None:
            granted = {scope.strip() for scope in scopes.split(",")}
            return [scope for scope, givers in SCOPES.items() if not givers & granted]
        # Nothing lists a fine-grained token's permissions, and any token reads what is public.
        for one in self.call("GET", "/user/repos", params={"visibility": "private", "per_page": 1}):
            path = _path(one["full_name"])
            return [name for name, part in PROBES.items() if self._is_closed(f"{path}/{part}")]
        return []

    def owners(self) -> list[str]:
        # A fine-grained token is told of no organisation, but its repositories name theirs.
        organisations = list(self.pages("/user/orgs")) or [
            one["owner"]
            for one in self.pages("/user/repos")
            if one["owner"]["type"] == "Organization"
        ]
        return [self.account, *dict.fromkeys(one["login"] for one in organisations)]

    def repositories(self, owner: str) -> list[Repository]:
        if owner.lower() == self.account.lower():
            return [*map(_repository, self.pages("/user/repos", affiliation="owner"))]
        path = f"/orgs/{quote(owner, safe='')}/repos"
        return [*map(_repository, self.pages(path, sort="full_name"))]

    def repository(self, repository: str) -> Repository:
        return _repository(self.call("GET", _path(repository)))

    def open_pull_requests(self, repository: str) -> list[PullRequest]:
        return [
            PullRequest(
                number=pull["number"],
                title=pull["title"],
                author=_author(pull),
                head=pull["head"]["sha"],
                base_branch=pull["base"]["ref"],
                is_fork=_is_fork(pull),
                is_draft=bool(pull.get("draft")),
                web_url=pull["html_url"],
            )
            for pull in self.pages(f"{_path(repository)}/pulls", state="open")
        ]

    def can_write(self, repository: str, user: str) -> bool:
        path = f"{_path(repository)}/collaborators/{quote(user, safe='')}/permission"
        found = self.get_if_there(path)
        return bool(found) and found["permission"] in ("admin", "write")

    def own_comments(self, repository: str, number: int) -> list[Comment]:
        return self._own_comments(f"{_path(repository)}/issues/{number}/comments")

    def add_comment(self, repository: str, number: int, body: str) -> None:
        self.send("POST", f"{_path(repository)}/issues/{number}/comments", json={"body": body})

    def edit_comment(self, repository: str, number: int, comment_id: int, body: str) -> None:
        self.send("PATCH", f"{_path(repository)}/issues/comments/{comment_id}", json={"body": body})

    def own_line_comments(self, repository: str, number: int) -> list[Comment]:
        return self._own_comments(f"{_path(repository)}/pulls/{number}/comments")

    def add_line_comment(
        self, repository: str, number: int, head: str, path: str, line: int, body: str
    ) -> None:
        comment = {"body": body, "commit_id": head, "path": path, "line": line, "side": "RIGHT"}
        self.send("POST", f"{_path(repository)}/pulls/{number}/comments", json=comment)

    def set_status(
        self, repository: str, commit: str, status: Status, description: str, link: str
    ) -> None:
        # It refuses a description that has a four-byte character.
        storable = "".join(letter for letter in description if ord(letter) <= 0xFFFF)
        body = {
            "state": status,
            "context": CONTEXT,
            "description": truncate(storable, MAX_DESCRIPTION),
            "target_url": link or None,
        }
        self.send("POST", f"{_path(repository)}/statuses/{commit}", json=body)

    def find_own_issue(self, repository: str, marker: str) -> str | None:
        found = self.pages(f"{_path(repository)}/issues", state="all", creator=self.account)
        issues = (one for one in found if "pull_request" not in one)
        return next((one["html_url"] for one in issues if marker in (one.get("body") or "")), None)

    def open_issue(self, repository: str, title: str, body: str) -> str:
        issue = {"title": truncate(title, MAX_TITLE), "body": body}
        return str(self.call("POST", f"{_path(repository)}/issues", json=issue)["html_url"])

    def find_pull_request(self, repository: str, branch: str) -> str | None:
        head = f"{repository.partition('/')[0]}:{branch}"
        pulls = self.pages(f"{_path(repository)}/pulls", state="all", head=head)
        return next((pull["html_url"] for pull in pulls if not _is_fork(pull)), None)

    def open_pull_request(
        self, repository: str, branch: str, base: str, title: str, body: str
    ) -> str:
        pull = {"head": branch, "base": base, "title": truncate(title, MAX_TITLE), "body": body}
        return str(self.call("POST", f"{_path(repository)}/pulls", json=pull)["html_url"])

    @staticmethod
    def is_signed(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        given = headers.get("X-Hub-Signature-256", "")
        expected = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
        return bool(secret) and hmac.compare_digest(given.encode(), expected.encode())

    def wait_asked_for(self, response: httpx.Response) -> float | None:
        headers = response.headers
        if response.status_code in (403, 429) and "Retry-After" not in headers:
            reset = headers.get("X-RateLimit-Reset", "")
            if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
                return max(1.0, int(reset) - time.time())
            # Only its words tell a secondary limit from a missing permission.
            if "rate limit" in response.text.lower():
                return USUAL_WAIT_SECONDS
        return super().wait_asked_for(response)

    def reason_for(self, refusal: httpx.Response) -> str:
        words = [super().reason_for(refusal)]
        for fault in as_objects(as_object(parse(refusal.text)).get("errors")):
            detail = fault.get("message") or f"{fault.get('field')}: {fault.get('code')}"
            words.append(f"({detail})")
        needed = refusal.headers.get("X-Accepted-GitHub-Permissions")
        if needed and refusal.status_code == 403 and self.wait_asked_for(refusal) is None:
            words.append(f"(it needs {needed})")
        return " ".join(words)

    def _own_comments(self, path: str) -> list[Comment]:
        comments = self.pages(path)
        return [Comment(one["id"], one["body"]) for one in comments if _author(one) == self.account]

    def _is_closed(self, path: str) -> bool:
        try:
            self.send("GET", path, params={"per_page": 1})
        except HostError as error:
            if error.is_passing:
                raise
            # Any other refusal is about the repository, which may be empty.
            return error.status == 403
        return False


def _path(repository: str) -> str:
    return f"/repos/{quote(repository)}"


def _repository(data: Any) -> Repository:
    # A whole enterprise can read an internal one.
    is_public = not data["private"] or data.get("visibility") == "internal"
    return Repository(data["full_name"], data["default_branch"], is_public, data["archived"])


def _author(item: Any) -> str:
    """A deleted account goes by "ghost"."""
    return str(item["user"]["login"]) if item["user"] else "ghost"


def _is_fork(pull: Any) -> bool:
    # A deleted fork leaves no repository behind.
    return bool((pull["head"]["repo"] or {}).get("id") != pull["base"]["repo"]["id"])

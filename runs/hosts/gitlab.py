"""GitLab, where a repository is a project and a pull request is a merge request."""

import hmac
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx

from runs.hosts.base import CONTEXT, Host
from runs.hosts.records import Comment, HostError, PullRequest, Repository, Status
from runs.text import truncate

# The longest title, and the limit of a status's description and link.
MAX_LENGTH = 255
# The lowest role that may push.
DEVELOPER = 30
LOCK_SECONDS = 5
# "canceled" would hide that a review broke.
STATES = {"pending": "pending", "success": "success", "failure": "failed", "error": "failed"}


class GitLab(Host):
    label = "GitLab"
    head_ref = "refs/merge-requests/{number}/head"
    git_user = "oauth2"

    def api_url(self) -> str:
        return f"{self.url}/api/v4"

    @cached_property
    def account(self) -> str:
        return str(self.call("GET", "/user")["username"])

    def missing_permissions(self) -> list[str]:
        try:
            scopes = self.call("GET", "/personal_access_tokens/self")["scopes"]
        except HostError as error:
            if error.status == 403:
                return ["api"]
            raise
        if "api" not in scopes:
            return ["api"]
        query = {"min_access_level": DEVELOPER, "simple": True, "per_page": 1}
        return [] if self.call("GET", "/projects", params=query) else ["the Developer role"]

    def owners(self) -> list[str]:
        # A project's token belongs to no group, but its project does.
        groups = list(self.pages("/groups", min_access_level=DEVELOPER)) or [
            project["namespace"]
            for project in self.pages("/projects", membership=True, simple=True)
            if project["namespace"]["kind"] == "group"
        ]
        return [self.account, *sorted({group["full_path"] for group in groups})]

    def repositories(self, owner: str) -> list[Repository]:
        name = quote(owner, safe="")
        if owner.lower() == self.account.lower():
            found = self.pages(f"/users/{name}/projects")
        else:
            found = self.pages(
                f"/groups/{name}/projects", include_subgroups=True, with_shared=False
            )
        return [*map(_repository, found)]

    def repository(self, repository: str) -> Repository:
        return _repository(self.call("GET", _path(repository)))

    def open_pull_requests(self, repository: str) -> list[PullRequest]:
        return [
            PullRequest(
                number=merge["iid"],
                title=merge["title"],
                author=merge["author"]["username"],
                head=merge["sha"],
                base_branch=merge["target_branch"],
                is_fork=_is_fork(merge),
                is_draft=bool(merge.get("draft")),
                web_url=merge["web_url"],
            )
            for merge in self.pages(_merges(repository), state="opened")
            # One whose branch does not exist has no head.
            if merge["sha"]
        ]

    def can_write(self, repository: str, user: str) -> bool:
        for found in self.call("GET", "/users", params={"username": user}):
            # "all" takes in those who are members through a group.
            member = self.get_if_there(f"{_path(repository)}/members/all/{found['id']}")
            if member and member["state"] == "active" and member["access_level"] >= DEVELOPER:
                return True
        return False

    def own_comments(self, repository: str, number: int) -> list[Comment]:
        return self._own_notes(repository, number, on_lines=False)

    def add_comment(self, repository: str, number: int, body: str) -> None:
        self.send("POST", f"{_merges(repository)}/{number}/notes", json={"body": body})

    def edit_comment(self, repository: str, number: int, comment_id: int, body: str) -> None:
        self.send("PUT", f"{_merges(repository)}/{number}/notes/{comment_id}", json={"body": body})

    def own_line_comments(self, repository: str, number: int) -> list[Comment]:
        return self._own_notes(repository, number, on_lines=True)

    def add_line_comment(
        self, repository: str, number: int, head: str, path: str, line: int, body: str
    ) -> None:
        merge = f"{_merges(repository)}/{number}"
        versions = self.pages(f"{merge}/versions")
        version = next((one for one in versions if one["head_commit_sha"] == head), None)
        if version is None:
            raise HostError(f"Merge request !{number} has no version at {head[:12]}.", 404)
        diffs = self.call("GET", f"{merge}/versions/{version['id']}")["diffs"]
        position = {
            "position_type": "text",
            "base_sha": version["base_commit_sha"],
            "start_sha": version["start_commit_sha"],
            "head_sha": head,
            "old_path": next((one["old_path"] for one in diffs if one["new_path"] == path), path),
            "new_path": path,
            "new_line": line,
        }
        self.send("POST", f"{merge}/discussions", json={"body": body, "position": position})

    def set_status(
        self, repository: str, commit: str, status: Status, description: str, link: str
    ) -> None:
        body = {
            "state": STATES[status],
            "name": CONTEXT,
            "description": truncate(description, MAX_LENGTH),
        }
        if 0 < len(link) <= MAX_LENGTH:
            body["target_url"] = link
        try:
            self._post_status(repository, commit, body)
        except HostError as error:
            # A status needs a ref, and a fork's commit is on none of this project's branches.
            pulls = self.open_pull_requests(repository) if error.status == 404 else []
            refs = [self.head_ref.format(number=one.number) for one in pulls if one.head == commit]
            if not refs:
                raise
            self._post_status(repository, commit, {**body, "ref": refs[0]})

    def find_own_issue(self, repository: str, marker: str) -> str | None:
        issues = self.pages(f"{_path(repository)}/issues", scope="created_by_me")
        return next(
            (one["web_url"] for one in issues if marker in (one["description"] or "")), None
        )

    def open_issue(self, repository: str, title: str, body: str) -> str:
        issue = {"title": truncate(title, MAX_LENGTH), "description": body}
        return str(self.call("POST", f"{_path(repository)}/issues", json=issue)["web_url"])

    def find_pull_request(self, repository: str, branch: str) -> str | None:
        merges = self.pages(_merges(repository), state="all", source_branch=branch)
        return next((merge["web_url"] for merge in merges if not _is_fork(merge)), None)

    def open_pull_request(
        self, repository: str, branch: str, base: str, title: str, body: str
    ) -> str:
        merge = {
            "source_branch": branch,
            "target_branch": base,
            "title": truncate(title, MAX_LENGTH),
            "description": body,
        }
        return str(self.call("POST", _merges(repository), json=merge)["web_url"])

    @staticmethod
    def is_signed(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        given = headers.get("X-Gitlab-Token", "")
        return bool(secret) and hmac.compare_digest(given.encode(), secret.encode())

    def wait_asked_for(self, response: httpx.Response) -> float | None:
        # A commit's statuses are locked while another one is written.
        if response.status_code == 409 and "/statuses/" in response.url.path:
            return LOCK_SECONDS
        return super().wait_asked_for(response)

    def has_more(self, page: httpx.Response, seen: int) -> bool:
        return bool(page.headers.get("X-Next-Page")) or super().has_more(page, seen)

    def _own_notes(self, repository: str, number: int, on_lines: bool) -> list[Comment]:
        # A reply turns a note into a thread, so only the list of threads is sure to have it.
        threads = self.pages(f"{_merges(repository)}/{number}/discussions")
        return [
            Comment(note["id"], note["body"])
            for thread in threads
            for note in thread["notes"][:1]
            if note["author"]["username"] == self.account and not note["system"]
            if (note["type"] == "DiffNote") == on_lines
        ]

    def _post_status(self, repository: str, commit: str, body: Mapping[str, str]) -> None:
        try:
            self.send("POST", f"{_path(repository)}/statuses/{commit}", json=body)
        except HostError as error:
            # It refuses "pending" for a status that is pending already.
            if not (body["state"] == "pending" and "Cannot transition status" in str(error)):
                raise


def _path(repository: str) -> str:
    return f"/projects/{quote(repository, safe='')}"


def _merges(repository: str) -> str:
    return f"{_path(repository)}/merge_requests"


def _repository(data: Any) -> Repository:
    # Everyone who can sign in can read an internal one. An empty one may have no branch.
    return Repository(
        data["path_with_namespace"],
        data.get("default_branch") or "",
        data.get("visibility") != "private",
        bool(data.get("archived")),
    )


def _is_fork(merge: Any) -> bool:
    return bool(merge["source_project_id"] != merge["target_project_id"])

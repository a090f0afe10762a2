"""What is said to a git host and heard from it, in one vocabulary."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["pending", "success", "failure", "error"]


@dataclass(frozen=True)
class Repository:
    # With its owner, as in "acme/shop".
    name: str
    default_branch: str
    # Whether people who were given no access to it can read it.
    is_public: bool
    is_archived: bool = False


@dataclass(frozen=True)
class PullRequest:
    number: int
    title: str
    author: str
    head: str
    base_branch: str
    is_fork: bool
    is_draft: bool
    web_url: str


@dataclass(frozen=True)
class Comment:
    id: int
    body: str


class HostError(Exception):
    """Its message holds the host's own words, and never the token."""

    def __init__(self, message: str, status: int = 0, retry_after: float | None = None) -> None:
        super().__init__(message)
        # `status` is 0 if no answer came. `retry_after` is set if the host said to slow down.
        self.status, self.retry_after = status, retry_after

    @property
    def is_passing(self) -> bool:
        return self.retry_after is not None or self.status in (0, 408) or self.status >= 500

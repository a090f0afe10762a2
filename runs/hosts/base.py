"""What an adapter for a git host supplies, and the HTTP that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from itertools import count
from types import TracebackType
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

import httpx

from runs.engine.llm.error_parsing import from_text, retry_after
from runs.engine.llm.transport import shared_ssl_context
from runs.hosts.records import Comment, HostError, PullRequest, Repository, Status
from runs.loopback import LOOPBACK
from runs.text import one_line

SECONDS = 30
MAX_PAGES = 200
MAX_QUOTED = 300
USUAL_WAIT_SECONDS = 60
# The name of our commit status.
CONTEXT = "swarmweb"


class Host(ABC):
    """Each method raises HostError. A `repository` is a name with its owner."""

    label: ClassVar[str]
    # Where git finds a pull request's head, a fork's too.
    head_ref: ClassVar[str] = "refs/pull/{number}/head"
    # The user name that goes with the token, for git.
    git_user: ClassVar[str] = "x-access-token"
    page_size: ClassVar[Mapping[str, int]] = {"per_page": 100}

    def __init__(self, url: str, token: str) -> None:
        self.url, self._token = url, token
        self._name = urlsplit(url).netloc
        # It follows no redirect, so the token goes to this host alone.
        self._http = httpx.Client(
            base_url=self.api_url(),
            headers={"Authorization": f"Bearer {token}", "User-Agent": "swarmweb"},
            timeout=SECONDS,
            verify=shared_ssl_context(),
            trust_env=urlsplit(url).hostname not in LOOPBACK,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._http.close()

    @abstractmethod
    def api_url(self) -> str: ...

    @property
    @abstractmethod
    def account(self) -> str:
        """The name of the token's user."""

    @abstractmethod
    def missing_permissions(self) -> list[str]:
        """Those that the token lacks, as the host names them."""

    @abstractmethod
    def owners(self) -> list[str]:
        """The token's own user, and the organisations that it belongs to."""

    @abstractmethod
    def repositories(self, owner: str) -> list[Repository]: ...

    @abstractmethod
    def repository(self, repository: str) -> Repository: ...

    @abstractmethod
    def open_pull_requests(self, repository: str) -> list[PullRequest]: ...

    @abstractmethod
    def can_write(self, repository: str, user: str) -> bool: ...

    @abstractmethod
    def own_comments(self, repository: str, number: int) -> list[Comment]:
        """Only the token's own: anyone can copy a marker into theirs."""

    @abstractmethod
    def add_comment(self, repository: str, number: int, body: str) -> None: ...

    @abstractmethod
    def edit_comment(self, repository: str, number: int, comment_id: int, body: str) -> None: ...

    @abstractmethod
    def own_line_comments(self, repository: str, number: int) -> list[Comment]: ...

    @abstractmethod
    def add_line_comment(
        self, repository: str, number: int, head: str, path: str, line: int, body: str
    ) -> None:
        """On a line that the pull request added or changed, as of the commit `head`."""

    @abstractmethod
    def set_status(
        self, repository: str, commit: str, status: Status, description: str, link: str
    ) -> None: ...

    @abstractmethod
    def find_own_issue(self, repository: str, marker: str) -> str | None:
        """The address of an issue of ours, open or closed, whose text holds `marker`."""

    @abstractmethod
    def open_issue(self, repository: str, title: str, body: str) -> str:
        """Returns its address."""

    @abstractmethod
    def find_pull_request(self, repository: str, branch: str) -> str | None:
        """The address of one from this branch of the repository itself, open or closed."""

    @abstractmethod
    def open_pull_request(
        self, repository: str, branch: str, base: str, title: str, body: str
    ) -> str:
        """Returns its address."""

    @staticmethod
    @abstractmethod
    def is_signed(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        """Whether a webhook's request proves that its sender knows the secret."""

    def wait_asked_for(self, response: httpx.Response) -> float | None:
        """Seconds, if this refusal is a rate limit."""
        wait = retry_after(response.headers)
        return USUAL_WAIT_SECONDS if wait is None and response.status_code == 429 else wait

    def reason_for(self, refusal: httpx.Response) -> str:
        return from_text(refusal.text, refusal.status_code).words

    def has_more(self, page: httpx.Response, seen: int) -> bool:
        return "next" in page.links

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            response = self._http.request(method, path, **options)
        except httpx.HTTPError as error:
            raise HostError(f"{self._name} did not answer ({type(error).__name__}).") from None
        if response.is_success:
            return response
        words = self.reason_for(response).replace(self._token, "[token]")
        words = one_line(words)[:MAX_QUOTED] or response.reason_phrase
        message = f"{self._name} said (HTTP {response.status_code}): {words}"
        raise HostError(message, response.status_code, self.wait_asked_for(response))

    def call(self, method: str, path: str, **options: Any) -> Any:
        return self._json(self.send(method, path, **options))

    def get_if_there(self, path: str) -> Any:
        try:
            return self.call("GET", path)
        except HostError as error:
            if error.status == 404:
                return None
            raise

    def pages(self, path: str, **query: Any) -> Iterator[Any]:
        """Every item of a list. Pages are counted, since a link could lead anywhere."""
        seen = 0
        for page in count(1):
            response = self.send("GET", path, params={**query, **self.page_size, "page": page})
            yield from (items := self._json(response) or [])
            seen += len(items)
            if not (items and self.has_more(response, seen)):
                return
            if page == MAX_PAGES:
                raise HostError(f"{self._name} has more than {MAX_PAGES} pages of {path}.", 413)

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise HostError(f"{self._name} did not answer as {self.label}'s API does.") from None

"""Addresses: those in a model's text, which are never links, and those that a report gives."""

import re
from urllib.parse import quote

from django.urls import reverse

from runs.models import Run

# What GitHub and editors turn into a link unasked. Only a span of code stops them all.
ADDRESS = re.compile(
    r"((?:(?:https?|ftp)://|www\.|(?<![\w.+-])[\w.+-]+@(?=[\w-]+\.\w))"
    r"(?:[^\s<>`|]*[^\s<>`|.,;:!?)\]*'\"])?)",
    re.IGNORECASE,
)


class Links:
    """`site` is what goes before a path on this server, or None if that is not known."""

    def __init__(self, run: Run, site: str | None) -> None:
        # A checkout names its own remote, so nothing in it may end a Markdown link.
        self.repository = quote(run.source.web_url, safe=":/%")
        self._commit, self._prefix = run.commit, run.source.prefix
        self._findings = None if site is None else site + reverse("run_findings", args=[run.pk])

    def to_case(self, case: int) -> str:
        return f"{self._findings}?case={case}" if self._findings else ""

    def to_code(self, path: str, line: object) -> str:
        """On the git host, at the run's commit."""
        if not (self.repository and self._commit and path) or ".." in path.split("/"):
            return ""
        view, anchor = ("src", "lines-") if "//bitbucket." in self.repository else ("blob", "L")
        file = f"{self.repository}/{view}/{self._commit}/{quote(self._prefix + path)}"
        return f"{file}#{anchor}{line}" if isinstance(line, int) and line > 0 else file

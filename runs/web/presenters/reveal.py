"""Source as a page shows it: masked, unless a member has asked to see its secrets."""

from collections.abc import Collection
from dataclasses import dataclass

from django.utils.safestring import SafeString

from runs.engine.code.secrets.view import Redacted
from runs.models import Run
from runs.reporting.highlight import numbered
from runs.reporting.masking import masked
from runs.sources.secrets import secrets_of
from runs.sources.snapshots import load_workspace


@dataclass
class Reveal:
    is_on: bool
    # Whether the control would change anything that the page has chosen so far.
    matters: bool = False

    def choose(self, real: list[str], concealed: list[str]) -> list[str]:
        hidden = [masked(line) for line in concealed]
        self.matters |= hidden != real
        return real if self.is_on else hidden


class ShownFiles:
    def __init__(self, run: Run, paths: Collection[str], reveal: Reveal) -> None:
        self._real = load_workspace(run.snapshot, paths)
        self._view = Redacted(self._real, secrets_of(run))
        self._reveal = reveal

    def line_count(self, path: str) -> int:
        return self._real.line_count(path) if path in self._real else 0

    def listing(self, path: str, first: int, last: int) -> list[tuple[int, SafeString]]:
        if path not in self._real:
            return []
        first = max(1, first)
        real, concealed = (
            files.lines(path)[first - 1 : last] for files in (self._real, self._view)
        )
        return numbered(self._reveal.choose(real, concealed), path, first)

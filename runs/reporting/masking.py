"""Keeps a source's secrets out of all that is shown: reports, exports, pages and the API."""

from typing import Any

from runs.cases.concealing import conceal_earlier_cases
from runs.engine.code.secrets.records import PLACEHOLDER
from runs.engine.code.secrets.view import in_texts
from runs.models import Finding, Run
from runs.sources.secrets import load_secrets

MASK = "[masked]"


class Mask:
    def __init__(self, run: Run) -> None:
        conceal_earlier_cases(run.source)
        self._view = load_secrets(run)

    def __call__(self, value: Any, about: Finding | None = None) -> Any:
        """A text, or JSON data, without the secrets."""

        def mask(text: str) -> str:
            if about:
                text = self._view.conceal_about(text, about.path, about.quoted_lines)
            return masked(self._view.conceal(text))

        return in_texts(value, mask)


def masked(text: str) -> str:
    """For text from a view of the source. A placeholder says nothing to a person."""
    return PLACEHOLDER.sub(MASK, text)

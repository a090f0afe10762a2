"""Keeps a source's secrets out of all that is shown: reports, exports, pages and the API."""

from collections.abc import Iterable
from copy import copy
from typing import Any, NamedTuple, Self

from runs.cases.concealing import conceal_earlier_cases
from runs.engine.code.secrets.records import PLACEHOLDER
from runs.engine.code.secrets.view import in_texts
from runs.models import Case, Finding, Run
from runs.sources.secrets import load_secrets

MASK = "[masked]"


class Quoted(NamedTuple):
    """As much of a finding as it takes to mask its texts."""

    path: str
    quote_start: int
    quote: str

    @property
    def quoted_lines(self) -> range:
        return range(self.quote_start, self.quote_start + self.quote.count("\n") + 1)


class Mask:
    """With no run, it knows no values, and masks only placeholders."""

    # Templates hand it to the `through` filter.
    do_not_call_in_templates = True

    def __init__(self, run: Run | None) -> None:
        if run:
            conceal_earlier_cases(run.source)
        self._view = load_secrets(run) if run else None
        self._paths = {secret.path for secret in self._view.secrets} if self._view else set()
        self._about: Finding | None = None

    def about(self, finding: Finding | None) -> Self:
        """The same, for texts that are all about one finding."""
        narrowed = copy(self)
        narrowed._about = finding
        return narrowed

    def hidden_texts(self) -> list[str]:
        """Each secret's value, and its placeholder."""
        if not (view := self._view):
            return []
        placeholders = [secret.placeholder for secret in view.secrets]
        return [*placeholders, *map(view.reveal, placeholders)]

    def __call__(self, value: Any, about: Finding | Quoted | None = None) -> Any:
        """A text, or JSON data, without the secrets."""
        view, place = self._view, about or self._about
        if not (view and self._paths):
            if isinstance(value, str):
                return masked(value)
            # One search of the whole is much quicker than one of each text.
            is_clean = isinstance(value, dict | list) and not PLACEHOLDER.search(repr(value))
            return value if is_clean else in_texts(value, masked)
        if place and place.path in self._paths:
            path, lines = place.path, place.quoted_lines
            return in_texts(value, lambda text: masked(view.conceal_about(text, path, lines)))
        return in_texts(value, lambda text: masked(view.conceal(text)))


def masks_for_findings(run_ids: Iterable[int | None]) -> dict[int | None, Mask]:
    """By run. Most runs' findings hold only placeholders, so those runs cost no query."""
    ids = set(run_ids)
    told = Run.objects.filter(pk__in=ids - {None}).given_secrets()
    masks = dict.fromkeys({None, *ids}, Mask(None))
    return masks | {run.pk: Mask(run) for run in told.select_related("source", "snapshot")}


def masked_titles(case_ids: Iterable[int]) -> dict[int, str]:
    """By case. A title may come from any run that reported the case."""
    titles = dict(Case.objects.filter(pk__in=list(case_ids)).values_list("pk", "title"))
    told = list(Finding.objects.filter(case__in=titles, run__in=Run.objects.given_secrets()))
    masks = masks_for_findings(finding.run_id for finding in told)
    for finding in told:
        assert finding.case_id
        titles[finding.case_id] = masks[finding.run_id](titles[finding.case_id], finding)
    return {case: masked(title) for case, title in titles.items()}


def masked(text: str) -> str:
    """For text from a view of the source. A placeholder says nothing to a person."""
    return PLACEHOLDER.sub(MASK, text)


def masked_reason(run: Run) -> str:
    """A provider's error may repeat what it was sent."""
    return str(Mask(run)(run.reason)) if run.reason else ""

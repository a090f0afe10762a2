"""As much of each standing finding as it takes to count it and to place it in a report."""

from typing import NamedTuple

from django.db.models import TextField, Value
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, NullIf

from runs.models import Run
from runs.reporting.counts import verdict_word
from runs.reporting.entries import section_of
from runs.reporting.findings import IS_DOUBTED, claimed, in_order, verification_word
from runs.reporting.masking import Mask, Quoted


class Stub(NamedTuple):
    case: str
    severity: str
    tier: str
    cause: str
    section: str


def outline(run: Run, mask: Mask) -> list[Stub]:
    """Most severe first."""
    severity, cause = _field("severity"), _field(run.brief.result.group)
    rows = in_order(claimed(run).standing()).values_list(
        *("case", "severity_shown", severity, "tier", cause, "case__state", "verification"),
        *(IS_DOUBTED, "path", "quote_start", "quote"),
    )
    stubs = []
    for case, shown, told, tier, why, state, verification, is_doubted, *quoted in rows:
        section = section_of(state, verdict_word(verification_word(verification, is_doubted)))
        why = mask(why, Quoted(*quoted)) if why else ""
        stubs.append(Stub(str(case), shown or told or "", tier, why, section))
    return stubs


def _field(name: str) -> NullIf:
    """SQLite gives JSON's null as a word."""
    text = Cast(KeyTextTransform(name, "payload"), TextField()) if name else Value("")
    return NullIf(text, Value("null"), output_field=TextField())

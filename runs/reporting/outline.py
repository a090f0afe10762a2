"""As much of each standing finding as it takes to count it and to place it in a report."""

from typing import NamedTuple

from django.db.models import TextField, Value
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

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
    shape = run.brief.result
    severity, cause = (
        Cast(KeyTextTransform(name, "payload"), TextField()) if name else Value("")
        for name in ("severity", shape.group)
    )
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

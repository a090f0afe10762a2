from typing import Any

from django import forms

from runs.engine.catalog.briefs import SEVERITIES
from runs.models import Case, User
from runs.web.forms.options import ProseField

MAX_CASES = 1000


class TriageForm(forms.Form):
    """Changes only the fields that were sent."""

    # Each case's id, and the version that the user saw.
    cases = forms.JSONField(widget=forms.HiddenInput)
    state = forms.ChoiceField(choices=Case.State.choices, required=False)
    severity = forms.ChoiceField(
        choices=[("", "As reported"), *((s, s.capitalize()) for s in SEVERITIES)], required=False
    )
    assignee = forms.ModelChoiceField(
        User.objects.filter(is_active=True), empty_label="Nobody", required=False
    )
    reason = forms.CharField(
        help_text="A false positive's reason is given to this source's later verifiers.",
        max_length=2000,
        required=False,
    )
    comment = ProseField(max_length=20_000, required=False)

    def clean_cases(self) -> dict[int, int]:
        try:
            versions = {int(pk): int(version) for pk, version in self.cleaned_data["cases"].items()}
        except (AttributeError, TypeError, ValueError):
            raise forms.ValidationError("Choose the findings again.") from None
        if len(versions) > MAX_CASES:
            raise forms.ValidationError(f"Change at most {MAX_CASES:,} findings at once.")
        return versions

    def values(self) -> dict[str, Any]:
        sent = [name for name in ("severity", "assignee", "reason") if name in self.data]
        state = {"state": self.cleaned_data["state"]} if self.cleaned_data["state"] else {}
        return state | {name: self.cleaned_data[name] for name in sent}

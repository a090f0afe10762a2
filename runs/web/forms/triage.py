from typing import Any, Self

from django import forms

from runs.engine.catalog.briefs import SEVERITIES
from runs.models import Case, User
from runs.web.forms.options import ProseField

MAX_CASES = 1000
UNCHANGED = ("-", "Unchanged")


class AssigneeField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, user: User) -> str:
        return user.username if user.is_active else f"{user.username} (deactivated)"


class TriageForm(forms.Form):
    """Changes only the fields that were sent."""

    # Each case's id, and the version that the user saw.
    cases = forms.JSONField(widget=forms.HiddenInput)
    state = forms.ChoiceField(choices=Case.State.choices, required=False)
    severity = forms.ChoiceField(
        choices=[("", "As reported"), *((s, s.capitalize()) for s in SEVERITIES)], required=False
    )
    assignee = AssigneeField(
        User.objects.filter(is_active=True), empty_label="Nobody", required=False
    )
    reason = forms.CharField(
        max_length=2000,
        required=False,
        widget=forms.TextInput(
            {"placeholder": "Later verifiers see why it is a false positive", "autocomplete": "off"}
        ),
    )
    comment = ProseField(max_length=20_000, required=False, widget=forms.Textarea({"rows": 1}))

    @classmethod
    def of_case(cls, case: Case, masked_reason: str) -> Self:
        form = cls(
            initial={"severity": case.severity, "assignee": case.assignee, "reason": masked_reason}
        )
        assignee: Any = form.fields["assignee"]
        assignee.queryset = case.source.audience() | User.objects.filter(pk=case.assignee_id or 0)
        return form

    @classmethod
    def of_ticked(cls) -> Self:
        """The page sends no field that is left as it was drawn."""
        names = ("severity", "assignee")
        form = cls(auto_id="bulk-%s", initial=dict.fromkeys(names, UNCHANGED[0]))
        for name in names:
            widget = form.fields[name].widget
            widget.choices = [UNCHANGED, *widget.choices]
        form.fields["reason"].widget.attrs["placeholder"] = UNCHANGED[1]
        return form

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

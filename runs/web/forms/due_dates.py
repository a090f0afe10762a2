from typing import Any

from django import forms

from runs.engine.catalog.briefs import SEVERITIES

MAX_DAYS = 3650


class DueDaysForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for severity in SEVERITIES:
            self.fields[severity] = forms.IntegerField(
                label=f"{severity.capitalize()}, in days",
                min_value=1,
                max_value=MAX_DAYS,
                required=False,
                widget=forms.NumberInput({"placeholder": "Never due"}),
            )

    def days(self) -> dict[str, int]:
        return {severity: days for severity, days in self.cleaned_data.items() if days}

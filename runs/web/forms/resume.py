"""What a user may change as they resume a run. `RunOptions` reads and checks the values."""

from typing import Any

from django import forms

from runs.accounts.launch_policy import may_set
from runs.execution.obstacles import rounds_used_up
from runs.execution.resume_plan import CHOICES, MAX_MORE_ROUNDS, MORE_ROUNDS_HELP
from runs.models import Run, User
from runs.options import options_of
from runs.providers.resume_configs import MODEL_OPTIONS
from runs.web.forms.choices import usable_providers
from runs.web.forms.options import option_field

FIRST = ("more_rounds", "provider", "model", "budget", "no_budget", "max_tokens")


class ResumeForm(forms.Form):
    no_budget = forms.BooleanField(label="No budget", required=False)
    more_rounds = forms.IntegerField(
        min_value=1, max_value=MAX_MORE_ROUNDS, required=False, help_text=MORE_ROUNDS_HELP
    )

    def __init__(self, run: Run, user: User, data: Any) -> None:
        super().__init__(data)
        for name in CHOICES:
            is_of_use = not (run.is_offline and name in MODEL_OPTIONS)
            if is_of_use and name in options_of(run.options.kind) and may_set(user, name):
                self.fields[name] = option_field(name)
        if not run.is_offline:
            providers = [(name, name) for name in sorted(usable_providers(user))]
            self.fields["provider"] = forms.ChoiceField(
                choices=[("", "The run's own, as it now stands"), *providers], required=False
            )
            self.fields[
                "model"
            ].help_text = (
                "Leave it empty to keep the run's model, or to take another provider's default."
            )
        for field in self.fields.values():
            if isinstance(field, forms.ChoiceField) and ("", "Default") in field.choices:  # type: ignore[operator]
                field.choices = [("", "Unchanged"), *field.choices[1:]]  # type: ignore[index]
        if run.options.budget is None:
            del self.fields["no_budget"]
        if not rounds_used_up(run):
            del self.fields["more_rounds"]

    def first(self) -> list[forms.BoundField]:
        return [self[name] for name in FIRST if name in self.fields]

    def further(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in FIRST]

    def uses_further(self) -> bool:
        return any(field.value() for field in self.further())

    def given(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in CHOICES if name in self.cleaned_data}

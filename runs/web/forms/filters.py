from django import forms
from django.db.models import QuerySet

from runs.models import Run, Source, User


class RunFilter(forms.Form):
    status = forms.ChoiceField(choices=[("", "Any"), *Run.Status.choices], required=False)
    source = forms.ModelChoiceField(
        Source.objects.order_by("name"), empty_label="Any", required=False
    )
    name = forms.ChoiceField(label="Brief or team", choices=lambda: _names(), required=False)
    user = forms.ModelChoiceField(User.objects.all(), empty_label="Anyone", required=False)

    def narrow(self, runs: QuerySet[Run]) -> QuerySet[Run]:
        if not self.is_valid():
            return runs.none()
        return runs.filter(**{name: value for name, value in self.cleaned_data.items() if value})


def _names() -> list[tuple[str, str]]:
    return [("", "Any"), *Run.objects.order_by("name").values_list("name", "name").distinct()]

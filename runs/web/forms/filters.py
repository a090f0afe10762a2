from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from runs.models import Run, Source, User


class RunFilter(forms.Form):
    status = forms.ChoiceField(choices=[("", "Any"), *Run.Status.choices], required=False)
    source = forms.ModelChoiceField(Source.objects.none(), empty_label="Any", required=False)
    name = forms.ChoiceField(label="Brief or team", required=False)
    user = forms.ModelChoiceField(User.objects.all(), empty_label="Anyone", required=False)

    def __init__(self, user: User, query: QueryDict) -> None:
        super().__init__(query)
        fields: dict[str, Any] = self.fields
        fields["source"].queryset = Source.objects.visible_to(user).order_by("name")
        names = Run.objects.visible_to(user).order_by("name").values_list("name", "name")
        fields["name"].choices = [("", "Any"), *names.distinct()]

    def narrow(self, runs: QuerySet[Run]) -> QuerySet[Run]:
        if not self.is_valid():
            return runs.none()
        return runs.filter(**{name: value for name, value in self.cleaned_data.items() if value})

from typing import Any

from django import forms
from django.contrib.auth.models import Group

from runs.models import User


def users_field(**settings: Any) -> forms.Field:
    return forms.ModelMultipleChoiceField(
        User.objects.all(), widget=forms.CheckboxSelectMultiple, required=False, **settings
    )


class SourceAccessForm(forms.Form):
    restricted = forms.BooleanField(
        label="Restrict this source",
        help_text="Only admins, and the groups and users that are ticked below, then see it.",
        required=False,
    )
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), widget=forms.CheckboxSelectMultiple, required=False
    )
    users = users_field()


class GroupForm(forms.ModelForm):  # type: ignore[type-arg]
    users = users_field(label="Members")

    class Meta:
        model = Group
        fields = ["name"]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if Group.objects.filter(name__iexact=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(f"There is already a group {name}. Choose another name.")
        return name

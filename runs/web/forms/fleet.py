"""A new member of the fleet, and a member's caps."""

from typing import Any

from django import forms

from runs.errors import InputError
from runs.library.catalog import catalog_for
from runs.models import User
from runs.web.forms.choices import usable_providers
from runs.web.forms.options import in_form_words, option_field


class CapsForm(forms.Form):
    budget = option_field("budget")
    max_tokens = option_field("max_tokens")

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value}

    def refuse(self, error: InputError) -> None:
        field = error.field if error.field in self.fields else None
        self.add_error(field, in_form_words(str(error)))


class MemberForm(CapsForm):
    name = forms.CharField()
    agent = forms.ChoiceField(label="Type")
    path = forms.CharField(label="Folder")
    provider = forms.ChoiceField(required=False)
    model = option_field("model")

    field_order = ["name", "agent", "path", "provider", "model"]

    def __init__(self, user: User, data: Any = None) -> None:
        super().__init__(data)
        fields: dict[str, Any] = self.fields
        types = catalog_for(None, adopted_only=True).types.values()
        local = [(t.name, f"{t.name}: {t.description}") for t in types if not t.url]
        fields["agent"].choices = [("", "Choose a type"), *local]
        fields["provider"].choices = [
            (name, f"{name} ({model})" if model else name)
            for name, model in usable_providers(user).items()
        ] or [("", "None is set up yet")]

from django import forms

from runs.models import UserRole


class NewUserForm(forms.Form):
    username = forms.CharField(
        max_length=150, widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"})
    )
    role = forms.ChoiceField(choices=UserRole.choices, initial=UserRole.MEMBER)


class AccessForm(forms.Form):
    role = forms.ChoiceField(choices=UserRole.choices)
    is_active = forms.BooleanField(required=False)


class PlaceForm(forms.Form):
    location = forms.CharField(
        label="Folder or git host",
        max_length=1000,
        help_text="Such as /srv/code, github.com, or github.com/acme for one owner's repositories.",
    )

from typing import Any, cast

from django import forms

from runs.engine.catalog.briefs import SEVERITIES
from runs.errors import InputError
from runs.models import Channel, Source, User
from runs.watching.channels import service_at


class ChannelForm(forms.ModelForm):  # type: ignore[type-arg]
    address = forms.CharField(
        max_length=2000,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="An Apprise address, such as slack://…, workflows://… for Teams, "
        "mailtos://user:password@example.com, or jsons://host/path for a webhook. "
        "It is stored encrypted and never shown again.",
    )
    events = forms.MultipleChoiceField(
        label="Tell it of",
        choices=Channel.Event.choices,
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    severity = forms.ChoiceField(
        label="New findings from",
        choices=[*((name, name.capitalize()) for name in SEVERITIES), ("", "Any severity")],
        required=False,
    )
    sources = forms.ModelMultipleChoiceField(
        Source.objects.none(),
        label="Restricted sources that it may hear of",
        help_text="Whoever reads the channel will see their names and their findings' titles.",
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    class Meta:
        model = Channel
        fields = ["name", "address", "events", "severity", "sources"]

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.fields["address"].required = False
            self.fields["address"].help_text = "Leave it empty to keep the stored address."
        else:
            self.initial.update(events=Channel.Event.values, severity="high")
        if restricted := Source.objects.visible_to(user).filter(restricted=True).order_by("name"):
            cast(Any, self.fields["sources"]).queryset = restricted
        else:
            del self.fields["sources"]

    def clean_address(self) -> str:
        if address := self.cleaned_data["address"]:
            try:
                self.instance.service = str(service_at(address).service_name)
            except InputError as error:
                raise forms.ValidationError(str(error)) from error
            self.instance.address = address
        return str(address)

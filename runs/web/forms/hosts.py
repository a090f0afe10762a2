import re
from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib.auth.models import Group
from django.core.validators import RegexValidator

from runs.engine.catalog.briefs import SEVERITIES
from runs.engine.llm.presets import clean_base_url
from runs.errors import InputError
from runs.hosts.connecting import ADAPTERS
from runs.hosts.records import Repository
from runs.models import GitHost, Provider, User
from runs.options import OFFLINE
from runs.remotes import parse_remote
from runs.web.forms.typed_secret import keep_typed_secret

KINDS = [(kind, label) for kind, label in GitHost.Kind.choices if kind in ADAPTERS]
API_PATH = re.compile(r"/api/v\d$")


class HostForm(forms.ModelForm):  # type: ignore[type-arg]
    kind = forms.ChoiceField(choices=KINDS)
    token = forms.CharField(
        required=False,
        max_length=4000,
        validators=[
            RegexValidator(r"^[!-~]+\Z", "A token has no spaces or accents. Copy it again.")
        ],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Stored encrypted, sent to this URL alone, and never shown again.",
    )
    typed_token = forms.CharField(widget=forms.HiddenInput, required=False)

    class Meta:
        model = GitHost
        fields = ["kind", "url"]
        labels = {"url": "URL"}
        help_texts = {"url": "Of its home page, such as https://github.com."}
        error_messages = {"url": {"unique": "That host is connected already."}}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.fields["token"].help_text = "A token is stored. Leave this empty to keep it."

    def clean_url(self) -> str:
        typed = self.cleaned_data["url"]
        try:
            url = clean_base_url(typed if "://" in typed else f"https://{typed}")
            url = API_PATH.sub("", url)
            # Its repositories' addresses must be ones that git may be given.
            parse_remote(f"{url}/owner/name.git")
        except InputError:
            raise forms.ValidationError(
                "Give an http or https address with no login or query, such as https://github.com."
            ) from None
        if self.instance.pk and url != self.instance.url and self.instance.repositories.exists():
            raise forms.ValidationError(
                "Its sources are known by this URL. Connect the new one as another host."
            )
        return url

    def clean(self) -> dict[str, Any] | None:
        keep_typed_secret(self, "token")
        if not (self.errors or self.cleaned_data["token"]):
            if not self.instance.pk:
                self.add_error("token", "Enter a token.")
            elif self.cleaned_data["url"] != self.instance.url:
                self.add_error(
                    "token", "The stored token is not sent to a new URL. Enter it again."
                )
        return super().clean()

    def save(self, commit: bool = True) -> Any:
        if self.cleaned_data["token"]:
            self.instance.token = self.cleaned_data["token"]
        return super().save(commit)


class PickForm(forms.Form):
    repositories = forms.MultipleChoiceField(
        error_messages={
            "required": "Tick at least one repository.",
            "invalid_choice": "The host no longer lists %(value)s.",
        }
    )
    provider = forms.ChoiceField(help_text="For new sources. Each source's settings can change it.")
    restrict = forms.BooleanField(
        label="Restrict the private ones",
        required=False,
        help_text="Otherwise every account on this site can read their code and findings.",
    )
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"),
        label="Groups that see the restricted ones",
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    def __init__(self, data: Any, offered: Sequence[Repository]) -> None:
        super().__init__(data)
        self._offered = {repository.name: repository for repository in offered}
        providers = [(name, name) for name in Provider.objects.values_list("name", flat=True)]
        fields: dict[str, Any] = self.fields
        fields["repositories"].choices = [(name, name) for name in self._offered]
        fields["provider"].choices = [*providers, (OFFLINE, "Offline, with no model")]

    def clean_repositories(self) -> list[Repository]:
        return [self._offered[name] for name in dict.fromkeys(self.cleaned_data["repositories"])]

    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.get("groups") and not self.cleaned_data["restrict"]:
            self.add_error("restrict", "Tick this too, or choose no group.")
        return super().clean()


class ReviewingForm(forms.Form):
    reviews_pull_requests = forms.BooleanField(
        label="Review pull requests",
        required=False,
        help_text="Each new head gets one run on its changes, under this source's caps.",
    )
    fail_on = forms.ChoiceField(
        label="Fail the commit status from",
        choices=[(severity, severity.capitalize()) for severity in SEVERITIES],
        help_text="A new finding of this severity or a worse one fails it.",
    )
    details_in_public = forms.BooleanField(
        label="Describe findings even if the repository is public",
        required=False,
        help_text="Anyone could then read of a flaw before it is fixed.",
    )

    def __init__(self, data: Any, user: User, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        if not user.is_admin:
            del self.fields["details_in_public"]

from typing import Any

from django import forms
from django.core.validators import RegexValidator

from runs.engine.llm.apis import ADAPTERS
from runs.engine.llm.presets import CUSTOM, PRESETS, Preset, clean_base_url
from runs.errors import InputError
from runs.models import Provider, ProviderModel
from runs.options import OFFLINE
from runs.web.forms.fields import DollarsField
from runs.web.forms.typed_secret import keep_typed_secret

APIS = [(api, adapter.label) for api, adapter in ADAPTERS.items()]
TIERS = [("", "Any"), ("default", "Default"), ("flex", "Flex"), ("priority", "Priority")]
PRICES = ("input_price", "output_price", "cached_price")
MODEL_INPUT = {"list": "model-names", "autocomplete": "off", "spellcheck": "false"}


class ProviderForm(forms.ModelForm):  # type: ignore[type-arg]
    api = forms.ChoiceField(
        label="API",
        choices=APIS,
        help_text="The protocol that its server speaks. Nearly all speak Chat Completions.",
    )
    key = forms.CharField(
        label="API key",
        required=False,
        max_length=4000,
        validators=[RegexValidator(r"^[!-~]+\Z", "A key has no spaces or accents. Copy it again.")],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Stored encrypted, and never shown again.",
    )
    # A key that was typed into a form which was then refused. Encrypted, as no page shows a key.
    typed_key = forms.CharField(widget=forms.HiddenInput, required=False)
    forget_key = forms.BooleanField(label="Remove the stored key", required=False)
    max_concurrent = forms.IntegerField(
        label="Calls at once",
        required=False,
        min_value=1,
        max_value=100_000,
        help_text="For all of a worker's runs together. If empty, its rate limits set the pace.",
    )

    field_order = [
        "name",
        "base_url",
        "api",
        "key",
        "forget_key",
        "default_model",
        "max_concurrent",
    ]

    class Meta:
        model = Provider
        fields = ["name", "base_url", "api", "default_model", "max_concurrent"]
        labels = {"base_url": "Base URL"}
        help_texts = {
            "name": "What people choose in the launcher, and name on the command line.",
            "base_url": "Your code is sent here.",
            "default_model": "Used when a run names no model.",
        }
        error_messages = {
            "name": {"invalid": "Use letters, digits, - and _, with no spaces, as in my-server."}
        }
        widgets = {"default_model": forms.TextInput(MODEL_INPUT)}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.preset = PRESETS.get(self.instance.preset, CUSTOM)
        if self.instance.encrypted_key:
            self.fields["key"].help_text = "A key is stored. Leave this empty to keep it."
        else:
            del self.fields["forget_key"]

    @staticmethod
    def starting_from(preset: Preset) -> Provider:
        return Provider(
            name="" if preset is CUSTOM else preset.name,
            preset=preset.name,
            base_url=preset.base_url,
            api=preset.api,
            default_model=preset.default_model or "",
        )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"].lower()
        if name == OFFLINE:
            raise forms.ValidationError("That name means static analysis. Choose another.")
        return name

    def clean_base_url(self) -> str:
        try:
            return clean_base_url(self.cleaned_data["base_url"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from error

    def clean(self) -> dict[str, Any] | None:
        given = self.cleaned_data
        keep_typed_secret(self, "key")
        if self.errors or given["key"] or given.get("forget_key"):
            return super().clean()
        if self.instance.encrypted_key:
            if given["base_url"] != self.instance.base_url:
                self.add_error("key", "The stored key is not sent to a new URL. Enter it again.")
        elif self.preset.key_variable and given["base_url"] == self.preset.base_url:
            self.add_error("key", f"{self.preset.label} needs a key.")
        return super().clean()

    def save(self, commit: bool = True) -> Any:
        if self.cleaned_data["key"] or self.cleaned_data.get("forget_key"):
            self.instance.key = self.cleaned_data["key"]
        return super().save(commit)


class OverrideForm(forms.ModelForm):  # type: ignore[type-arg]
    service_tier = forms.ChoiceField(label="Tier", choices=TIERS, required=False)
    context_window = forms.IntegerField(
        label="Window, in tokens", required=False, min_value=2048, max_value=10**9
    )

    class Meta:
        model = ProviderModel
        fields = ["name", "service_tier", *PRICES, "context_window"]
        field_classes = dict.fromkeys(PRICES, DollarsField)
        labels = {"name": "Model"}
        widgets = {"name": forms.TextInput(MODEL_INPUT)}

    def clean(self) -> dict[str, Any] | None:
        if self.errors:
            return super().clean()
        given = {name for name, value in self.cleaned_data.items() if value is not None}
        if given & set(PRICES):
            for name in {"input_price", "output_price"} - given:
                self.add_error(name, "Give both the input and the output price.")
        elif "context_window" not in given:
            self.add_error("input_price", "Give the prices, the window, or both.")
        return super().clean()

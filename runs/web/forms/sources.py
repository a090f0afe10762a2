"""A saved source's settings."""

from typing import Any

from django import forms

from runs.errors import InputError
from runs.library.briefs import all_briefs
from runs.models import User
from runs.planning.repeating import SOURCE_OPTIONS
from runs.remotes import UNREADABLE, without_credentials
from runs.web.forms.choices import provider_choices
from runs.web.forms.options import in_form_words, notes_field, offer, option_field

SECTIONS = {
    "Where it is": ("path", "repo", "ref", "forget_token"),
    "What its runs do": ("brief", "provider", "model", "budget", "notes"),
    "Scope": ("include", "exclude", "tests", "take"),
}


class SourceForm(forms.Form):
    notes = notes_field()
    forget_token = forms.BooleanField(
        label="Forget the saved token",
        help_text="To replace it, type the address with a new one. Another address drops it.",
        required=False,
    )

    def __init__(self, user: User, *args: Any, has_token: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= {name: option_field(name) for name in SOURCE_OPTIONS}
        if not has_token:
            del self.fields["forget_token"]
        self.fields["repo"].help_text += " A token in it is stored encrypted, and never shown."
        self.fields["budget"].label = "Cap for each run"
        self.fields["budget"].help_text = "In dollars. Left empty, it is the plan's."
        briefs = [(name, brief) for name, brief in all_briefs().items() if not brief.asks]
        offer(self, "brief", [(name, f"{name}: {brief.description}") for name, brief in briefs])
        providers = provider_choices(user)
        offer(self, "provider", providers)
        self.initial.setdefault("provider", providers[0][0])

    def values(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in SOURCE_OPTIONS}

    def refuse(self, error: InputError) -> None:
        field = error.field if error.field in self.fields else None
        self.add_error(field, in_form_words(error))

    def withhold_token(self) -> None:
        """For a form that goes back to the page with its errors."""
        self.data = data = self.data.copy()  # type: ignore[attr-defined]
        for name in ("path", "repo"):
            typed = data.get(name, "").strip()
            shown = without_credentials(typed)
            if shown != typed and any(mark in typed for mark in ("@", "://")):
                data[name] = "" if shown == UNREADABLE else shown
                self.add_error(name, "A token is not shown. If this had one, type it again.")

    def sections(self) -> dict[str, list[forms.BoundField]]:
        return {
            title: [self[name] for name in names if name in self.fields]
            for title, names in SECTIONS.items()
        }

"""A source's patterns of files that are never sent."""

from django import forms

from runs.engine.code.includes import matcher
from runs.errors import InputError
from runs.models import Source, User
from runs.sources.saved import save_never_send
from runs.web.forms.options import LinesField, in_form_words

MAX_CHARACTERS = 20_000


class NeverSendForm(forms.Form):
    patterns = LinesField(
        label="Never send from this source",
        help_text="Gitignore patterns, kept with the source. No prompt or tool of its runs holds "
        "these files. Only an admin can remove a pattern.",
        required=False,
    )
    # As the form showed them, so that saving it does not undo what someone has added since.
    patterns_seen = LinesField(widget=forms.HiddenInput, required=False)

    def clean_patterns(self) -> list[str]:
        patterns: list[str] = self.cleaned_data["patterns"]
        if sum(map(len, patterns)) > MAX_CHARACTERS:
            raise forms.ValidationError(f"Give at most {MAX_CHARACTERS:,} characters.")
        try:
            matcher(patterns, "never_send")
        except InputError as error:
            raise forms.ValidationError(in_form_words(str(error))) from None
        return patterns

    @property
    def changes_patterns(self) -> bool:
        return bool(self.cleaned_data["patterns"] != self.cleaned_data["patterns_seen"])

    def save_patterns(self, source: Source, user: User) -> None:
        typed, seen = self.cleaned_data["patterns"], self.cleaned_data["patterns_seen"]
        save_never_send(source, user, typed, seen)


def patterns_of(source: Source | None) -> dict[str, str]:
    """The form's initial values."""
    return dict.fromkeys(("patterns", "patterns_seen"), source.never_send if source else "")

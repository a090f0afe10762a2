"""The launcher's form: every option that this user may set, for one kind of run."""

from typing import Any

from django import forms

from runs.accounts.launch_policy import may_set
from runs.errors import InputError
from runs.library.briefs import all_briefs
from runs.models import Case, Source, Upload, User
from runs.options import OPTIONS, Group, Kind, RunOptions, options_of
from runs.planning.repeating import SOURCE_OPTIONS
from runs.scanners.alerts import MAX_BYTES
from runs.scanners.uploads import find_upload
from runs.watching.sources import settings_of, with_saved_token
from runs.web.forms.choices import catalog_choices, provider_choices
from runs.web.forms.never_send import NeverSendForm
from runs.web.forms.options import ProseField, in_form_words, notes_field, offer, option_field

# The rest are folded away.
IN_VIEW = {
    "Source": ("path", "repo", "ref", "empty"),
    "Work": ("brief", "focus", "team", "agent", "task"),
    "Model": ("provider", "model", "budget"),
}
FIRST_CHOICES = {"team": "programming", "agent": "lead"}


class LaunchForm(NeverSendForm):
    max_upload_bytes = MAX_BYTES

    notes = notes_field()
    # As they were loaded, which tells what was typed since.
    notes_seen = ProseField(widget=forms.HiddenInput, required=False)
    # The source that `notes` and `patterns` were loaded for.
    notes_for = forms.CharField(widget=forms.HiddenInput, required=False)
    # The case that the run drafts a fix for.
    fixing = forms.ModelChoiceField(Case.objects.none(), widget=forms.HiddenInput, required=False)
    # Previews of one visit share one reading of the source.
    visit = forms.CharField(widget=forms.HiddenInput, required=False)
    # What was typed under other tabs and means nothing under this one.
    set_aside = forms.JSONField(widget=forms.HiddenInput, required=False)
    no_cap = forms.BooleanField(
        label="Run with no cap",
        help_text="Nothing but you will stop what it spends.",
        required=False,
    )

    def __init__(
        self, user: User, kind: Kind, *args: Any, source: Source | None = None, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.user, self.kind = user, kind
        if isinstance(cases := self.initial.get("recheck"), list):
            self.initial["recheck"] = [str(number) for number in cases]
        fixing: Any = self.fields["fixing"]
        fixing.queryset = Case.objects.visible_to(user)
        self.names = [name for name in options_of(kind) if may_set(user, name)]
        self.fields |= {name: option_field(name) for name in self.names}
        if "findings" in self.fields:
            self.fields["findings"].widget = forms.HiddenInput()
        for name in self.initial.keys() & self.names:
            # A link's "False" is text, which would show as a tick.
            if isinstance(field := self.fields[name], forms.BooleanField):
                self.initial[name] = field.to_python(self.initial[name])
        providers = provider_choices(user)
        if user.is_admin:
            providers.append(("", "another endpoint: see More, under Model"))
        offer(self, "provider", providers)
        self.initial.setdefault("provider", "" if "base_url" in self.initial else providers[0][0])
        self.fields["budget"].help_text = "A hard cap, in dollars. Left empty, it is the plan's."
        if kind == "swarm":
            briefs = all_briefs().items()
            offer(self, "brief", [(name, f"{name}: {brief.description}") for name, brief in briefs])
        else:
            del self.fields["agent" if kind == "team" else "team"]
            self.names = [name for name in self.names if name in self.fields]
            offer(self, kind, catalog_choices(user, kind, source))

    def options(self) -> RunOptions:
        values = {name: self.cleaned_data[name] for name in self.names}
        typed = RunOptions.parse({name: value for name, value in values.items() if value != ""})
        return with_saved_token(typed, self.user)

    def upload(self) -> Upload | None:
        return find_upload(self["findings"].value() or "", self.user)

    def switched(self, user: User, kind: Kind, source: Source | None) -> "LaunchForm":
        """The form for another kind of run, with all that was typed into this one."""
        return self._showing(user, kind, source, self._typed())

    def moved_to(self, source: Source) -> "LaunchForm":
        """The form with this source's settings, and whatever else was typed."""
        settings = settings_of(source)
        replaced = {*SOURCE_OPTIONS, "url", "empty", "base_url"}
        if "provider" not in settings:
            replaced -= {"provider", "model", "base_url"}
        kept = {name: value for name, value in self._typed().items() if name not in replaced}
        return self._showing(self.user, self.kind, source, kept | settings)

    def _typed(self) -> dict[str, Any]:
        self.is_valid()
        earlier = self.cleaned_data.get("set_aside")
        typed = {field.name: field.value() for field in self if _is_set(field)}
        typed |= {"provider": self["provider"].value() or ""}
        values = FIRST_CHOICES | (earlier if isinstance(earlier, dict) else {}) | typed
        values.pop("set_aside", None)
        values.pop("no_cap", None)
        return values

    @staticmethod
    def _showing(
        user: User, kind: Kind, source: Source | None, values: dict[str, Any]
    ) -> "LaunchForm":
        form = LaunchForm(user, kind, initial=values, source=source)
        shown = form.fields.keys() - ({"fixing"} if kind != "team" else set())
        aside = {name: form.initial.pop(name) for name in list(values) if name not in shown}
        form.initial["set_aside"] = aside
        return form

    def notes_of(self, identity: str, source: Source | None) -> dict[str, str]:
        """Another source's own notes and patterns, followed by the lines typed into this form."""
        data = self.cleaned_data
        notes, patterns = (source.notes, source.never_send) if source else ("", "")
        return {
            "notes_for": identity,
            "notes_seen": notes,
            "notes": _with_typed(notes, data["notes"].split("\n"), data["notes_seen"].split("\n")),
            "patterns_seen": patterns,
            "patterns": _with_typed(patterns, data["patterns"], data["patterns_seen"]),
        }

    def refuse(self, error: InputError) -> None:
        field = error.field if error.field in self.fields else None
        self.add_error(field, in_form_words(str(error)))

    def sections(self) -> dict[str, list[forms.BoundField]]:
        return {
            title: [self[name] for name in names if name in self.fields]
            for title, names in IN_VIEW.items()
        }

    def folds(self) -> list[tuple[Group, list[forms.BoundField], bool]]:
        """Each group's remaining fields, and whether it holds something to be seen."""
        in_view = {name for names in IN_VIEW.values() for name in names} | {"findings"}
        folds = []
        for group in Group:
            names = [n for n in self.names if OPTIONS[n].group is group and n not in in_view]
            if fields := [self[name] for name in names]:
                is_open = any(field.errors or _is_set(field) for field in fields)
                folds.append((group, fields, is_open))
        return folds


def _is_set(field: forms.BoundField) -> bool:
    value, default = field.value(), field.field.initial
    return value != default and (
        bool(default) or (value not in (None, "", []) and value is not False)
    )


def _with_typed(stored: str, lines: list[str], seen: list[str]) -> str:
    known = {*seen, *stored.splitlines()} - {""}
    return "\n".join([stored, *(line for line in lines if line not in known)]).strip()

"""A form field for each run option. Values stay text here: `RunOptions` reads and checks them."""

import re
from functools import cache
from typing import Any

from django import forms

from runs.engine.llm.error_classification import ADVICE_WITH_FLAGS
from runs.options import OFFLINE, OPTIONS, RunOptions

# Where the option's name is not the best word for it.
LABELS = {
    "path": "Folder",
    "repo": "Repository",
    "ref": "Branch, tag or commit",
    "base_url": "Base URL",
    "api": "API",
    "url": "Web pages",
    "empty": "No source",
}
ALIASES = {alias: name for name, option in OPTIONS.items() for alias in option.aliases}
# What we add to a provider's words, and so where its words end.
ADVICE = "|".join(map(re.escape, ADVICE_WITH_FLAGS))
TERMINAL_WORDS = re.compile(
    # These stay as they are: a provider's words, the user's, and a command to type.
    rf" said \(HTTP .*?(?={ADVICE}|$)|You wrote: (?s:.*)|`[^`]*`"
    r"|(?<![\w/-])(?P<flag>--[a-z][a-z-]*|-m)(?![\w/-])(?P<next> [a-z][a-z-]*\b)?"
    r"|(?<![\w/])(?P<state>accepted_risk|false_positive)(?![\w/]|\.\w)"
    r"|(?<![\w\]])\[(?P<items>'[^']*'(?:, '[^']*')*)\]",
    re.MULTILINE,
)
VERBATIM = {"autocapitalize": "none", "spellcheck": "false"}


class LinesField(forms.CharField):
    """A list, with one item to a line."""

    widget = forms.Textarea({"rows": 3, "placeholder": "One to a line", **VERBATIM})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [line.strip() for line in (value or "").splitlines() if line.strip()]


class ProseField(forms.CharField):
    widget = forms.Textarea({"rows": 3})

    def to_python(self, value: Any) -> Any:
        # Browsers send every line end as CRLF.
        return super().to_python(value and value.replace("\r\n", "\n"))


def option_field(name: str) -> forms.Field:
    declared = _schema()[name]
    shape, default = declared.get("anyOf", [declared])[0], declared["default"]
    common: dict[str, Any] = {
        "label": label(name),
        "help_text": in_form_words(OPTIONS[name].help),
        "required": False,
    }
    if shape["type"] == "boolean" and default is not None:
        return forms.BooleanField(initial=default, **common)
    if shape["type"] == "boolean":
        answers = [("", "Default"), ("True", "Yes"), ("False", "No")]
        return forms.ChoiceField(choices=answers, **common)
    if words := shape.get("enum"):
        unset = [("", "Default")] if default is None else []
        return forms.ChoiceField(choices=unset + _choices(words), initial=default, **common)
    if words := shape.get("items", {}).get("enum"):
        boxes = forms.CheckboxSelectMultiple
        return forms.MultipleChoiceField(choices=_choices(words), widget=boxes, **common)
    if shape["type"] == "array":
        return LinesField(**common)
    if shape["type"] == "string" and re.fullmatch(shape.get("pattern", ""), "two\nlines"):
        return ProseField(**common)
    hints = VERBATIM if shape["type"] == "string" else {"inputmode": "decimal"}
    return forms.CharField(widget=forms.TextInput(hints | {"placeholder": default or ""}), **common)


def notes_field() -> ProseField:
    return ProseField(
        label="Notes on this source",
        help_text="What it is, what is trusted, what does not matter. "
        "Kept with the source, and given to the agents of every run.",
        required=False,
        max_length=20_000,
    )


def offer(form: forms.Form, name: str, choices: list[tuple[str, str]]) -> None:
    """Keeps a value that an earlier run used. Whether it may be used is checked later."""
    given = form.data.get(name) or form.initial.get(name)
    if given and given not in dict(choices):
        choices = [*choices, (given, given)]
    form.fields[name].widget = forms.Select(choices=choices)
    form.fields[name].help_text = ""


def label(name: str) -> str:
    return LABELS.get(name) or name.replace("_", " ").capitalize()


def in_form_words(message: object) -> str:
    """Messages are written for the terminal. Here a flag is called by its field's label.

    Every message passes through this on its way to a page, and twice does no harm.
    """
    return TERMINAL_WORDS.sub(_reword, str(message))


def _reword(found: re.Match[str]) -> str:
    if found["state"]:
        return found["state"].replace("_", " ")
    if found["items"]:
        return found["items"].replace("'", "")
    if not found["flag"]:
        return found[0]
    name = ALIASES.get(found["flag"]) or found["flag"].lstrip("-").replace("-", "_")
    rest = found["next"] or ""
    if name not in (*OPTIONS, "no_budget"):
        turned_off = name.removeprefix("no_")
        return f"“{label(turned_off)}” off{rest}" if turned_off in OPTIONS else found[0]
    if rest[1:] in _values_of(name):
        return f"“{label(name)}: {rest[1:]}”"
    return f"“{label(name)}”{rest}"


def _values_of(name: str) -> list[str]:
    declared = _schema().get(name, {})
    shape = declared.get("anyOf", [declared])[0]
    return [OFFLINE] if name == "provider" else shape.get("items", shape).get("enum", [])


def _choices(words: list[str]) -> list[tuple[str, str]]:
    return [(word, word) for word in words]


@cache
def _schema() -> dict[str, Any]:
    properties: dict[str, Any] = RunOptions.model_json_schema()["properties"]
    return properties

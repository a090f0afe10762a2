"""A form field for each run option. Values stay text here: `RunOptions` reads and checks them."""

import re
from functools import cache
from typing import Any

from django import forms

from runs.options import OPTIONS, RunOptions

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
FLAG = re.compile(r"(?<![\w-])(?:--([a-z-]+)|-m\b)")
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


def label(name: str) -> str:
    return LABELS.get(name) or name.replace("_", " ").capitalize()


def in_form_words(message: str) -> str:
    """Messages are written for the terminal. Here a flag is called by its field's label."""

    def rename(found: re.Match[str]) -> str:
        name = (found[1] or "model").replace("-", "_")
        return f"“{label(name)}”" if name in (*OPTIONS, "no_budget") else found[0]

    return FLAG.sub(rename, message)


def _choices(words: list[str]) -> list[tuple[str, str]]:
    return [(word, word) for word in words]


@cache
def _schema() -> dict[str, Any]:
    properties: dict[str, Any] = RunOptions.model_json_schema()["properties"]
    return properties

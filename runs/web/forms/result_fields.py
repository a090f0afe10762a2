"""One field of a brief's result, as a row of the editor. What is typed is kept, or refused."""

import csv
from copy import deepcopy
from typing import Any

from django import forms

from runs.engine.catalog.briefs import SEVERITIES, Brief, severity_fault
from runs.engine.llm.messages import Json
from runs.engine.swarm.coercion import fits
from runs.text import one_line
from runs.web.forms.options import ProseField

TYPES = {
    "string": "Text",
    "integer": "Whole number",
    "number": "Number",
    "boolean": "Yes or no",
    "array": "List",
}
OTHER = "other"
# What reads a value of each type that can have choices.
READERS = {
    "string": forms.CharField(),
    "integer": forms.IntegerField(),
    "number": forms.FloatField(),
}
NUMBERS = {"integer", "number"}
BOUNDS = ("minimum", "maximum")
MAX_FIELDS = 60


class ResultFieldForm(forms.Form):
    name = forms.RegexField(
        r"^[^\s]{1,64}$", error_messages={"invalid": "Use up to 64 characters, with no spaces."}
    )
    type = forms.ChoiceField(choices=TYPES, initial="string")
    description = ProseField(required=False, widget=forms.Textarea({"rows": 1}))
    choices = forms.CharField(
        required=False, max_length=100_000, widget=forms.TextInput({"placeholder": "a, b, c"})
    )
    minimum = forms.FloatField(required=False)
    maximum = forms.FloatField(required=False)
    required = forms.BooleanField(required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # By its row, and not by its name, which may be changing.
        self.earlier: Json = self.initial.get("schema", {})
        if self.initial.get("type") == OTHER:
            self.fields["type"] = forms.ChoiceField(choices=TYPES | {OTHER: "As in the TOML"})

    def clean(self) -> None:
        if self.errors:
            return
        self.schema = self._unshown()
        _put(self.schema, "description", self.cleaned_data["description"] or None)
        if {"type", "choices"} & {*self.changed_data}:
            self._set_choices()
        if {"type", *BOUNDS} & {*self.changed_data}:
            self._set_range()
        if not self.errors and {"type", "choices", *BOUNDS} & {*self.changed_data}:
            self._check_choices_in_range()
        is_severity = self.cleaned_data["name"] == "severity"
        if is_severity and {"name", "type", "choices"} & {*self.changed_data}:
            self._check_severity()

    def _unshown(self) -> Json:
        """What the row does not show, such as a pattern, is kept while it suits the type."""
        was, now = self.initial.get("type"), self.cleaned_data["type"]
        kept: Json = deepcopy(self.earlier) if was == now or {was, now} == NUMBERS else {}
        if was == now:
            return kept
        return kept | {"type": now} | ({"items": {"type": "string"}} if now == "array" else {})

    def _set_choices(self) -> None:
        part, words = _values_of(self.schema), _split(self.cleaned_data["choices"])
        if not words:
            part.pop("enum", None)
        elif not (reader := READERS.get(_type_of(part))):
            self.add_error("choices", "Only text, numbers and lists of them can have choices.")
        else:
            try:
                part["enum"] = list(dict.fromkeys(_plain(reader.clean(word)) for word in words))
            except forms.ValidationError:
                kind = TYPES[part["type"]].lower()
                self.add_error("choices", f"Each choice must be a {kind}. Or change the type.")

    def _set_range(self) -> None:
        part = _values_of(self.schema)
        low, high = bounds = [self.cleaned_data[name] for name in BOUNDS]
        for name, bound in zip(BOUNDS, bounds, strict=True):
            if bound is not None and _type_of(part) not in NUMBERS:
                self.add_error(name, f"Only a number has a {name}. Clear it, or change the type.")
            _put(part, name, _plain(bound))
        if low is not None and high is not None and low > high:
            self.add_error("maximum", "The maximum is below the minimum.")

    def _check_choices_in_range(self) -> None:
        part = _values_of(self.schema)
        if unfit := [choice for choice in part.get("enum", []) if not fits(choice, part)]:
            self.add_error("choices", f"The field's other limits rule out the choice {unfit[0]}.")

    def _check_severity(self) -> None:
        if self.schema.get("type") == "string":
            self.schema.setdefault("enum", list(SEVERITIES))
        if fault := severity_fault(self.schema):
            self.add_error("choices", fault)


ResultFields = forms.formset_factory(
    ResultFieldForm, extra=2, can_delete=True, can_delete_extra=False, max_num=MAX_FIELDS
)


def rows_of(brief: Brief) -> list[Json]:
    return [
        {
            "name": name,
            "type": _type_of(schema),
            "description": schema.get("description", ""),
            "choices": _joined(_values_of(schema).get("enum", [])),
            **{bound: _values_of(schema).get(bound) for bound in BOUNDS},
            "required": name in brief.result.json_schema.get("required", []),
            "schema": schema,
        }
        for name, schema in brief.result.properties.items()
    ]


def _type_of(schema: Json) -> str:
    return str(schema["type"]) if schema.get("type") in tuple(TYPES) else OTHER


def _values_of(schema: Json) -> Json:
    """The part that choices and a range belong to: for a list, its items."""
    items = schema.get("items")
    return items if schema.get("type") == "array" and isinstance(items, dict) else schema


def _put(schema: Json, key: str, value: object) -> None:
    if value is None:
        schema.pop(key, None)
    else:
        schema[key] = value


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _split(text: str) -> list[str]:
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [word.strip() for row in rows for word in row if word.strip()]


def _joined(choices: list[Any]) -> str:
    """A choice with a comma in it is quoted, as in a CSV file."""
    words = (one_line(str(choice)).replace('"', '""') for choice in choices)
    return ", ".join(f'"{word}"' if {",", '"'} & {*word} else word for word in words)

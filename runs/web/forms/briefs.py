"""The brief editor: a brief as forms, and the forms as TOML again."""

from typing import Any

import tomli_w
from django import forms
from pydantic import ValidationError

from runs.engine.catalog.briefs import FIELD_ROLES, Brief, Prompts, Tools
from runs.engine.tools.toolbox import TOOLS
from runs.faults import in_plain_words
from runs.web.forms.options import ProseField

TYPES = {"string": "Text", "integer": "Whole number", "number": "Number", "boolean": "Yes or no"}
UNITS = {
    "planned": "An orchestrator plans the slices",
    "file": "A worker for each file",
    "dependency": "A worker for each few dependencies",
}
MAX_FIELDS = 60


class ResultFieldForm(forms.Form):
    name = forms.RegexField(r"^[^\s]{1,64}$")
    type = forms.ChoiceField(
        choices=[*TYPES.items(), ("array", "List"), ("other", "As in the TOML")], initial="string"
    )
    description = forms.CharField(required=False)
    choices = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "a, b, c"}))
    required = forms.BooleanField(required=False)

    def schema(self, earlier: dict[str, Any]) -> dict[str, Any]:
        """What the form does not show, such as a minimum, is kept while the type is."""
        given = self.cleaned_data
        schema = dict(earlier) if given["type"] == _type_of(earlier) else {"type": given["type"]}
        if given["type"] == "array":
            schema.setdefault("items", {"type": "string"})
        changes = {"description": given["description"]}
        if given["type"] == "string" and "choices" in self.changed_data:
            changes["enum"] = [word.strip() for word in given["choices"].split(",") if word.strip()]
        return {key: value for key, value in (schema | changes).items() if value not in ("", [])}


ResultFields = forms.formset_factory(
    ResultFieldForm, extra=2, can_delete=True, can_delete_extra=False, max_num=MAX_FIELDS
)


class BriefForm(forms.Form):
    name = forms.CharField()
    description = forms.CharField(required=False)
    asks = forms.CharField(required=False, help_text="What a run must be told, such as a goal.")
    unit = forms.ChoiceField(label="Work is divided", choices=UNITS)
    anchor = forms.BooleanField(
        required=False, help_text="Find each result's evidence in its file, or reject it."
    )
    verify = forms.BooleanField(required=False, help_text="Have a skeptic check each result.")
    key = forms.CharField(label="Results are called")
    kind = forms.CharField(required=False, help_text="The field that tells two on one line apart.")
    tier = forms.CharField(required=False, help_text="The field whose choices keep results apart.")
    trace = forms.CharField(required=False, help_text="The field that lists quoted steps.")
    group = forms.CharField(required=False, help_text="The field that names a shared cause.")
    rubric = ProseField(
        required=False,
        help_text="What workers and verifiers both judge by.",
        widget=forms.Textarea({"rows": 8}),
    )
    revision = forms.UUIDField(widget=forms.HiddenInput, required=False)

    def __init__(self, base: Brief, data: Any = None, **initial: Any) -> None:
        tools = {f"{role}_tools": names for role, names in base.tools.model_dump().items()}
        result = base.result.model_dump(include={"key", *FIELD_ROLES})
        shown = base.model_dump() | base.prompts.model_dump() | tools | result | initial
        super().__init__(data, initial=shown)
        self.base = base
        for role in Prompts.model_fields:
            box = forms.Textarea({"rows": 8})
            self.fields[role] = ProseField(label="Prompt", required=False, widget=box)
        for name in tools:
            self.fields[name] = forms.MultipleChoiceField(
                label="Tools",
                choices=[(tool, tool) for tool in TOOLS],
                widget=forms.CheckboxSelectMultiple,
                required=False,
            )
        self.result_fields = ResultFields(data, initial=_rows(base), prefix="fields")

    def roles(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [
            (role, [self[name] for name in (role, f"{role}_tools") if name in self.fields])
            for role in Prompts.model_fields
        ]

    def clean(self) -> None:
        if self.errors or not self.result_fields.is_valid():
            raise forms.ValidationError("Nothing was saved: see the errors below.")
        try:
            self.brief = Brief.model_validate(self._as_data())
        except ValidationError as invalid:
            for error in invalid.errors():
                place = next((part for part in error["loc"] if part in self.fields), None)
                self.add_error(place and str(place), f"{in_plain_words(error)}.")

    def toml(self) -> str:
        return tomli_w.dumps(self.brief.model_dump(), multiline_strings=True)

    def _as_data(self) -> dict[str, Any]:
        given, earlier = self.cleaned_data, self.base.result
        rows = [
            (row.cleaned_data["name"], row)
            for row in self.result_fields
            if row.cleaned_data and not row.cleaned_data.get("DELETE")
        ]
        if len(dict(rows)) < len(rows):
            raise forms.ValidationError("Two result fields have one name. Rename one.")
        schema = earlier.json_schema | {
            "required": [name for name, row in rows if row.cleaned_data["required"]],
            "properties": {
                name: row.schema(earlier.properties.get(name, {})) for name, row in rows
            },
        }
        return {name: given[name] for name in Brief.model_fields if name in given} | {
            "prompts": {role: given[role] for role in Prompts.model_fields},
            "tools": {role: given[f"{role}_tools"] for role in Tools.model_fields},
            "result": {name: given[name] for name in ("key", *FIELD_ROLES)} | {"schema": schema},
        }


def _type_of(schema: dict[str, Any]) -> str:
    return str(schema["type"]) if schema.get("type") in (*TYPES, "array") else "other"


def _rows(brief: Brief) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "type": _type_of(schema),
            "description": schema.get("description", ""),
            "choices": ", ".join(map(str, schema.get("enum", []))),
            "required": name in brief.result.json_schema.get("required", []),
        }
        for name, schema in brief.result.properties.items()
    ]

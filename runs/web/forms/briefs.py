"""The brief editor: a brief as forms, and the forms as TOML again."""

from typing import Any

import tomli_w
from django import forms
from pydantic import ValidationError

from runs.engine.catalog.briefs import FIELD_ROLES, Brief, Prompts, Tools
from runs.engine.tools.toolbox import TOOLS
from runs.validation import in_plain_words
from runs.web.forms.options import ProseField
from runs.web.forms.result_fields import ResultFields, rows_of

UNITS = {
    "planned": "An orchestrator plans the slices",
    "file": "A worker for each file",
    "dependency": "A worker for each few dependencies",
}


class BriefForm(forms.Form):
    name = forms.CharField()
    description = ProseField(required=False, widget=forms.Textarea({"rows": 1}))
    asks = ProseField(
        required=False,
        help_text="What a run must be told, such as a goal.",
        widget=forms.Textarea({"rows": 1}),
    )
    unit = forms.ChoiceField(label="Work is divided", choices=UNITS)
    anchor = forms.BooleanField(
        required=False, help_text="Find each result's evidence in its file, or reject it."
    )
    verify = forms.BooleanField(required=False, help_text="Have a verifier check each result.")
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
    original = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, base: Brief, data: Any = None, **initial: Any) -> None:
        tools = {f"{role}_tools": names for role, names in base.tools.model_dump().items()}
        result = base.result.model_dump(include={"key", *FIELD_ROLES})
        shown = base.model_dump() | base.prompts.model_dump() | tools | result | initial
        super().__init__(data, initial=shown | {"original": tomli_w.dumps(base.model_dump())})
        self.base = base
        for role in Prompts.model_fields:
            box = forms.Textarea({"rows": 8})
            label = f"{role.capitalize()}'s prompt"
            self.fields[role] = ProseField(label=label, required=False, widget=box)
        for role in Tools.model_fields:
            self.fields[f"{role}_tools"] = forms.MultipleChoiceField(
                label=f"{role.capitalize()}'s tools",
                choices=[(tool, tool) for tool in TOOLS],
                widget=forms.CheckboxSelectMultiple,
                required=False,
            )
        self.result_fields = ResultFields(data, initial=rows_of(base), prefix="fields")

    def roles(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [
            (role, [self[name] for name in (role, f"{role}_tools") if name in self.fields])
            for role in Prompts.model_fields
        ]

    def clean(self) -> None:
        if not self.result_fields.is_valid():
            raise forms.ValidationError("A result field is not valid.")
        if self.errors:
            return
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
            "properties": {name: row.schema for name, row in rows},
        }
        # A role that was left alone follows its field to a new name.
        renamed = {row.initial.get("name"): name for name, row in rows}
        roles = {
            role: given[role]
            if role in self.changed_data
            else renamed.get(given[role], given[role])
            for role in FIELD_ROLES
        }
        return {name: given[name] for name in Brief.model_fields if name in given} | {
            "prompts": {role: given[role] for role in Prompts.model_fields},
            "tools": {role: given[f"{role}_tools"] for role in Tools.model_fields},
            "result": {"key": given["key"], **roles, "schema": schema},
        }

"""The editor's forms for a type and for a team."""

from typing import Any

from django import forms
from django.http import QueryDict

from runs.engine.catalog.files import PERMISSION_FIELDS, Fields, build
from runs.engine.catalog.types import CATEGORIES, MAX_STAGES, STRICTEST_FIRST, AgentType, Team
from runs.errors import InputError
from runs.web.forms.options import ProseField

LEVELS = [("", "inherit"), *((level, level) for level in reversed(STRICTEST_FIRST))]
STAGE_FIELDS = ("type", "mode", "task_hint", "handoff_note")


class EntryForm(forms.Form):
    name = forms.CharField()
    description = forms.CharField(required=False)
    revision = forms.CharField(widget=forms.HiddenInput, required=False)

    entry: AgentType | Team

    def refuse(self, error: InputError) -> None:
        self.add_error(error.field if error.field in self.fields else None, str(error))


class TypeForm(EntryForm):
    system_prompt = ProseField(required=False, widget=forms.Textarea({"rows": 8}))
    model = forms.CharField(required=False, help_text="Or provider/model. Empty is the run's own.")
    tags = forms.CharField(
        required=False, help_text="Split by commas. A type tagged persona is offered to swarms."
    )
    url = forms.CharField(
        label="Remote URL", required=False, help_text="Tasks go to this agent, in place of a model."
    )
    token = forms.CharField(
        label="Its token",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="Never shown again, and sent to this URL only. Empty keeps the stored one.",
    )
    is_open = forms.BooleanField(
        label="Open to members",
        required=False,
        help_text="Members may task this remote agent, and so reach all that it can.",
    )

    def __init__(
        self, base: Fields, data: QueryDict | None, is_admin: bool, **initial: Any
    ) -> None:
        super().__init__(data, initial=base | initial | {"tags": ", ".join(base.get("tags", []))})
        self.base = base
        if not is_admin:
            del self.fields["url"], self.fields["token"], self.fields["is_open"]
        for grid in PERMISSION_FIELDS:
            for category in CATEGORIES:
                self.fields[f"{grid}-{category}"] = forms.ChoiceField(
                    choices=LEVELS,
                    required=False,
                    initial=base.get(grid, {}).get(category),
                    widget=forms.Select({"aria-label": f"{category}: {grid.replace('_', ' ')}"}),
                )

    def grid(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(c, [self[f"{grid}-{c}"] for grid in PERMISSION_FIELDS]) for c in CATEGORIES]

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        fields = self.base | {n: given[n] for n in AgentType.model_fields if n in given}
        fields["tags"] = [tag.strip() for tag in given["tags"].split(",") if tag.strip()]
        for grid in PERMISSION_FIELDS:
            levels = {category: given[f"{grid}-{category}"] or None for category in CATEGORIES}
            fields[grid] = self.base.get(grid, {}) | levels
        try:
            self.entry = build("type", given["name"], fields)
        except InputError as error:
            self.refuse(error)


class TeamForm(EntryForm):
    """Each stage's fields are sent under one name each, in the order of the stages."""

    loop_from = forms.CharField(label="Go back to", required=False)
    loop_until = forms.CharField(label="Until passed by", required=False)
    max_iterations = forms.IntegerField(
        label="Rounds at most", min_value=1, max_value=20, initial=3
    )

    def __init__(self, team: Team | None, data: QueryDict | None, **initial: Any) -> None:
        self.base = team.model_dump() if team else {}
        stored = self.base.get("stages", [{}])
        self.stages = [stage | {"slot": str(slot)} for slot, stage in enumerate(stored)]
        if team and team.loop:
            ends = {"loop_from": team.looped[0], "loop_until": team.looped[-1]}
            initial |= ends | {"max_iterations": team.loop.max_iterations}
        super().__init__(data, initial=self.base | initial)
        if data:
            # A slot follows its stage when it moves, with any fields that the form does not show.
            kept = {stage["slot"]: stage for stage in self.stages}
            columns = ("slot", *STAGE_FIELDS)
            rows = zip(*(data.getlist(f"stage-{column}") for column in columns), strict=False)
            self.stages = [
                kept.get(row[0], {}) | dict(zip(columns, row, strict=True)) for row in rows
            ]
        self.rearrange("")

    def rearrange(self, action: str) -> int | None:
        """Carry out a button such as up-2. Returns the index that the stage then has."""
        verb, _, number = action.partition("-")
        index = int(number) if number.isdecimal() and int(number) < len(self.stages) else None
        if verb == "add" and len(self.stages) < MAX_STAGES:
            slots = {stage["slot"] for stage in self.stages}
            free = next(str(n) for n in range(MAX_STAGES, 3 * MAX_STAGES) if str(n) not in slots)
            index = len(self.stages)
            self.stages.append({"slot": free})
        elif verb == "remove" and index is not None:
            del self.stages[index]
        elif verb in ("up", "down") and index is not None:
            stage = self.stages.pop(index)
            index = max(0, min(len(self.stages), index + (1 if verb == "down" else -1)))
            self.stages.insert(index, stage)
        ends = [(s["slot"], f"Stage {n}") for n, s in enumerate(self.stages, 1)]
        for name in ("loop_from", "loop_until"):
            self.fields[name].widget = forms.Select(choices=[("", "No loop"), *ends])
        return index

    def clean(self) -> None:
        if self.errors:
            return
        given, slots = self.cleaned_data, [stage["slot"] for stage in self.stages]
        ends = [
            slots.index(end) for end in (given["loop_from"], given["loop_until"]) if end in slots
        ]
        if len(ends) == 1:
            raise forms.ValidationError("Choose both ends of the loop, or neither.")
        loop = ends and {
            "from": ends[0],
            "until": ends[1],
            "max_iterations": given["max_iterations"],
        }
        stages = [{k: v for k, v in stage.items() if k != "slot"} for stage in self.stages]
        fields = self.base | {"description": given["description"], "stages": stages, "loop": loop}
        try:
            self.entry = build("team", given["name"], fields)
        except InputError as error:
            self.refuse(error)

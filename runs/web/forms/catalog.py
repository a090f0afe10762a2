"""The editor's forms for a type and for a team."""

from typing import Any, cast

from django import forms
from django.http import QueryDict

from runs.engine.catalog.files import PERMISSION_FIELDS, Fields, build
from runs.engine.catalog.types import (
    CATEGORIES,
    DENY,
    MAX_STAGES,
    STRICTEST_FIRST,
    AgentType,
    Team,
    restrictions,
)
from runs.errors import InputError
from runs.web.forms.options import ProseField

LEVELS = [("", "inherit"), *((level, level) for level in reversed(STRICTEST_FIRST))]
LOOP_ENDS = ("loop_from", "loop_until")
COLUMNS = ("slot", "type", "mode", "task_hint", "handoff_note")


class EntryForm(forms.Form):
    name = forms.CharField()
    description = ProseField(required=False, widget=forms.Textarea({"rows": 2}))
    revision = forms.CharField(widget=forms.HiddenInput, required=False)

    entry: AgentType | Team

    def __init__(self, data: QueryDict | None, initial: Fields) -> None:
        super().__init__(data, initial=initial)
        if "name" in initial:
            self.fields["name"].disabled = True
            self.fields["name"].help_text = "Rename and Copy are in the list of teams."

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
                self._add_permission(grid, category)

    def _add_permission(self, grid: str, category: str) -> None:
        given = self.base.get(grid, {})
        keys = " and ".join(restrictions(given, category))
        self.fields[f"{grid}-{category}"] = forms.ChoiceField(
            choices=LEVELS,
            required=False,
            initial=DENY if keys else given.get(category),
            widget=forms.Select({"aria-label": f"{category}: {grid.replace('_', ' ')}"}),
        )
        if keys:
            self.fields[f"{grid}-{category}-lift"] = forms.BooleanField(
                label=f"Remove {keys}",
                required=False,
                help_text=f"Swarmweb cannot enforce {keys}, so all of {category} is denied. "
                "To change that, tick this and choose a level.",
            )

    def grid(self) -> list[tuple[str, list[list[forms.BoundField]]]]:
        """Each cell has a level, and perhaps a tick that lifts a restriction."""

        def cell(name: str) -> list[forms.BoundField]:
            return [self[field] for field in (name, f"{name}-lift") if field in self.fields]

        return [(c, [cell(f"{grid}-{c}") for grid in PERMISSION_FIELDS]) for c in CATEGORIES]

    def _permissions(self, grid: str) -> Fields:
        permissions = dict(self.base.get(grid, {}))
        for category in CATEGORIES:
            level = self.cleaned_data[f"{grid}-{category}"] or None
            keys = restrictions(permissions, category)
            if not keys or self.cleaned_data[f"{grid}-{category}-lift"]:
                permissions |= dict.fromkeys(keys) | {category: level}
            elif level != DENY:
                raise forms.ValidationError(
                    f"{category} is denied for as long as {keys[0]} is set. "
                    "Tick the box that removes it, or choose deny."
                )
        return permissions

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        fields = self.base | {n: given[n] for n in AgentType.model_fields if n in given}
        tags = [tag.strip() for tag in given["tags"].split(",") if tag.strip()]
        # An imported tag may hold a comma.
        fields["tags"] = tags if "tags" in self.changed_data else self.base.get("tags", [])
        fields |= {grid: self._permissions(grid) for grid in PERMISSION_FIELDS}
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
        self.removed: dict[str, Any] | None = None
        if data:
            self.kept = {stage["slot"]: stage for stage in self.stages}
            self.stages = self._sent("stage")
        self.rearrange("")

    def _sent(self, prefix: str) -> list[Fields]:
        """A slot follows its stage when it moves, with any fields that the form does not show."""
        data = cast(QueryDict, self.data)
        columns = (
            [text.replace("\r\n", "\n") for text in data.getlist(f"{prefix}-{c}")] for c in COLUMNS
        )
        rows = zip(*columns, strict=False)
        return [self.kept.get(row[0], {}) | dict(zip(COLUMNS, row, strict=True)) for row in rows]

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
            stage = self.stages.pop(index)
            fields = {column: stage[column] for column in COLUMNS}
            loop = {end: self[end].value() or "" for end in LOOP_ENDS}
            self.removed = {"index": index, "fields": fields | loop}
        elif verb == "restore" and number.isdecimal():
            self.stages[int(number) : int(number)] = self._sent("removed")
            data = self.data = cast(QueryDict, self.data).copy()
            for end in LOOP_ENDS:
                data[end] = data.get(end) or data.get(f"removed-{end}", "")
        elif verb in ("up", "down") and index is not None:
            stage = self.stages.pop(index)
            index = max(0, min(len(self.stages), index + (1 if verb == "down" else -1)))
            self.stages.insert(index, stage)
        ends = [(s["slot"], f"Stage {n}") for n, s in enumerate(self.stages, 1)]
        for name in LOOP_ENDS:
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
        loop = ends and (self.base.get("loop") or {}) | {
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

"""How two versions of a type or a team differ in effect, in words."""

import json
from collections import Counter
from dataclasses import dataclass

from runs.engine.catalog.files import PERMISSION_FIELDS
from runs.engine.catalog.types import ALLOW, ASK, CATEGORIES, DENY, AgentType, Team

INHERIT = "inherit"
NARROWEST_FIRST = (DENY, ASK, INHERIT, ALLOW)
UNSET = "(none)"


@dataclass(frozen=True)
class Difference:
    field: str
    before: str
    after: str
    is_wider: bool = False


def differences(before: AgentType | Team, after: AgentType | Team) -> list[Difference]:
    was, now = _worded(before), _worded(after)
    wider = _widened(before, after)
    return [
        Difference(field, was.get(field, UNSET), now.get(field, UNSET), field in wider)
        for field in was | now
        if was.get(field, UNSET) != now.get(field, UNSET)
    ]


def in_words(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value) or UNSET
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _worded(entry: AgentType | Team) -> dict[str, str]:
    fields = entry.model_dump(exclude_defaults=True)
    if isinstance(entry, AgentType):
        for grid in PERMISSION_FIELDS:
            fields |= {f"{grid}.{key}": value for key, value in fields.pop(grid, {}).items()}
        fields |= _levels(entry)
    return {name: in_words(value) for name, value in fields.items()}


def _levels(entry: AgentType) -> dict[str, str]:
    return {
        f"{grid}.{category}": held.get(category, INHERIT)
        for grid, held in zip(PERMISSION_FIELDS, (entry.levels, entry.grants), strict=True)
        for category in CATEGORIES
    }


def _widened(before: AgentType | Team, after: AgentType | Team) -> set[str]:
    if isinstance(before, AgentType) and isinstance(after, AgentType):
        was, rank = _levels(before), NARROWEST_FIRST.index
        wider = {name for name, level in _levels(after).items() if rank(level) > rank(was[name])}
        # A remote agent has rights of its own.
        return wider | ({"url"} if after.url else set())
    assert isinstance(before, Team)
    assert isinstance(after, Team)
    return {"stages"} if _unconfined(after) - _unconfined(before) else set()


def _unconfined(team: Team) -> Counter[str]:
    return Counter(stage.type for stage in team.stages if stage.mode != "plan")

"""Agent types and teams. Fields that we do not use are kept, so another tool's files survive."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from runs.options import Line, Prose
from runs.validation import AGENT_URL, CATALOG_NAME

CATEGORIES = ("read", "list", "edit", "bash", "web", "delegate", "team", "ask")
ALLOW, ASK, DENY = "allow", "ask", "deny"
STRICTEST_FIRST = (DENY, ASK, ALLOW)
MAX_STAGES = 30
# Types with this tag are offered to a swarm's orchestrator.
PERSONA = "persona"

Name = Annotated[str, StringConstraints(pattern=CATALOG_NAME)]


def _keyword(given: object) -> str:
    return str(given).strip().lower()


class Entry(BaseModel):
    model_config = ConfigDict(extra="allow", str_strip_whitespace=True, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, given: Any) -> Any:
        return (
            {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given
        )

    def unused(self) -> set[str]:
        return set(self.model_extra or ())


class AgentType(Entry):
    name: Name
    description: Prose = ""
    system_prompt: Prose = ""
    model: Line = ""
    tags: list[Line] = []
    tool_permission: dict[str, Any] = {}
    grant_permission: dict[str, Any] = {}
    # A remote type's tasks go to this agent's /chat.
    url: Annotated[str, StringConstraints(pattern=AGENT_URL)] = ""

    @field_validator("tool_permission", "grant_permission")
    @classmethod
    def _check_levels(cls, given: dict[str, Any]) -> dict[str, Any]:
        levels = {c: _keyword(given[c]) for c in CATEGORIES if given.get(c) is not None}
        for category, level in levels.items():
            if level not in STRICTEST_FIRST:
                raise ValueError(f"{category} is {level!r}: give allow, ask or deny")
        return {key: value for key, value in given.items() if value is not None} | levels

    @property
    def levels(self) -> dict[str, str]:
        return _enforced(self.tool_permission)

    @property
    def grants(self) -> dict[str, str]:
        return _enforced(self.grant_permission)

    def unused(self) -> set[str]:
        return super().unused() | {*self.tool_permission, *self.grant_permission} - {*CATEGORIES}


def restrictions(permissions: dict[str, Any], category: str) -> list[str]:
    return [key for key, value in permissions.items() if key.startswith(f"{category}_") and value]


def _enforced(permissions: dict[str, Any]) -> dict[str, str]:
    """A restriction that we cannot keep to, such as `bash_allow`, denies its whole category."""
    restricted = {category for category in CATEGORIES if restrictions(permissions, category)}
    return {
        category: DENY if category in restricted else permissions[category]
        for category in CATEGORIES
        if category in restricted or category in permissions
    }


class Stage(Entry):
    type: Name
    task_hint: Prose = ""
    handoff_note: Prose = ""
    mode: Annotated[Literal["", "build", "plan"], BeforeValidator(_keyword)] = ""

    @model_validator(mode="before")
    @classmethod
    def _other_spellings(cls, given: Any) -> Any:
        if isinstance(given, dict) and "role" in given:
            return {"type": given["role"]} | {k: v for k, v in given.items() if k != "role"}
        return {"type": given} if isinstance(given, str) else given


class Loop(Entry):
    # Each is a type's name, or a stage's index from 0.
    start: int | str = Field(alias="from")
    until: int | str
    max_iterations: int = Field(3, ge=1, le=20)


class Team(Entry):
    name: Name
    description: Prose = ""
    tags: list[Line] = []
    stages: list[Stage] = Field(min_length=1, max_length=MAX_STAGES)
    loop: Loop | None = None

    @field_validator("loop", mode="before")
    @classmethod
    def _empty_is_none(cls, given: Any) -> Any:
        return given or None

    @model_validator(mode="after")
    def _check_loop(self) -> Self:
        if self.loop and len(self.looped) < 2:
            raise ValueError("the loop must end at a later stage than it starts from")
        return self

    @property
    def looped(self) -> range:
        """The indexes of the stages that go round. The last is the auditor's."""
        if not self.loop:
            return range(0)
        first = self._index_of(self.loop.start, 0)
        return range(first, self._index_of(self.loop.until, first + 1) + 1)

    def _index_of(self, stage: int | str, preferably_from: int) -> int:
        found = [i for i, s in enumerate(self.stages) if str(stage) in (s.type, str(i))]
        if not found:
            raise ValueError(f"the loop names {stage!r}, which is not one of the stages")
        return next((index for index in found if index >= preferably_from), found[0])

    def unused(self) -> set[str]:
        parts = [*self.stages, *filter(None, [self.loop])]
        return super().unused().union(*(part.unused() for part in parts))


class Catalog(BaseModel):
    types: dict[str, AgentType] = {}
    teams: dict[str, Team] = {}

"""A brief says what a swarm is for: a prompt and tools for each role, and the shape of a result."""

import json
import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from jsonschema import Draft202012Validator, SchemaError
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from runs.engine.tools.toolbox import TOOLS
from runs.errors import InputError
from runs.options import Severity
from runs.text import decode
from runs.validation import BRIEF_NAME, in_plain_words

BUNDLED = Path(__file__).parent / "bundled" / "briefs"
MAX_BRIEF_BYTES = 200_000
MAX_SCHEMA_DEPTH = 12
# Most severe first.
SEVERITIES: tuple[str, ...] = get_args(Severity)
ANCHOR_FIELDS = {"file": "string", "line": "integer", "evidence": "string"}

# What a brief may name one of its result's fields for.
FIELD_ROLES = ("kind", "tier", "trace", "group")
# The outputs add these to each result.
RESERVED_FIELDS = {
    *("verification", "verdict", "votes", "found_by", "passes", "finder_severity", "fingerprint"),
    *("change", "carried", "in_baseline", "on_changed_lines", "triage", "rejected"),
}

Name = Annotated[str, StringConstraints(pattern=BRIEF_NAME)]


def _known_tool(name: str) -> str:
    if name not in TOOLS:
        raise ValueError(f"there is no tool {name!r}: choose from {', '.join(TOOLS)}")
    return name


# A swarm is read-only: none of these edits or runs the repository's code.
ToolName = Annotated[str, AfterValidator(_known_tool)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Prompts(Part):
    orchestrator: str = ""
    worker: str = Field(min_length=1)
    verifier: str = ""
    synthesizer: str = Field(min_length=1)


class Tools(Part):
    orchestrator: list[ToolName] = ["read_file", "grep"]
    worker: list[ToolName] = ["read_file", "grep"]
    verifier: list[ToolName] = ["read_file", "grep"]

    @property
    def all(self) -> list[str]:
        return [*self.orchestrator, *self.worker, *self.verifier]


class ResultShape(Part):
    model_config = ConfigDict(serialize_by_alias=True)

    # The name of the list that a worker submits.
    key: Name
    # The field that tells apart two results on one line.
    kind: str = ""
    # The field whose choices sort results into lists that are kept apart.
    tier: str = ""
    # The field that lists a result's steps through the source, each quoted as its evidence is.
    trace: str = ""
    # The field whose text is the same for results that share a cause.
    group: str = ""
    json_schema: dict[str, Any] = Field(alias="schema")

    @property
    def properties(self) -> dict[str, Any]:
        properties: dict[str, Any] = self.json_schema["properties"]
        return properties

    @property
    def tiers(self) -> list[str]:
        return [str(choice) for choice in self.properties.get(self.tier, {}).get("enum", [])]

    @property
    def caution(self) -> str:
        """What the editor would refuse, but a file or a stored brief may hold."""
        return severity_fault(self.properties.get("severity", {}))

    @field_validator("json_schema")
    @classmethod
    def _check_schema(cls, schema: dict[str, Any]) -> dict[str, Any]:
        _check_nesting(schema)
        _check_json_schema(json.dumps(schema, default=str))
        fields = schema.get("properties", {})
        if not fields or not all(isinstance(field, dict) for field in fields.values()):
            raise ValueError("describe each field of a result in a table under `properties`")
        return {"type": "object", **schema}

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if self.key in ("status", "leads"):
            raise ValueError(f"`{self.key}` is taken: choose another key")
        if taken := RESERVED_FIELDS & self.properties.keys():
            raise ValueError(f"the outputs have a field `{min(taken)}` of their own: rename yours")
        for role in FIELD_ROLES:
            if (name := getattr(self, role)) and name not in self.properties:
                raise ValueError(f"{role} is {name!r}, but no field is: add one, or clear {role}")
        if self.tier and not self.tiers:
            raise ValueError(f"the tier field `{self.tier}` needs choices")
        steps = self.properties.get(self.trace, {}).get("items")
        has_steps = (
            isinstance(steps, dict) and ANCHOR_FIELDS.keys() <= steps.get("properties", {}).keys()
        )
        if self.trace and not has_steps:
            raise ValueError(
                f"the trace `{self.trace}` must list objects with file, line, evidence"
            )
        return self


class Brief(Part):
    name: Name
    description: str = ""
    # What --focus must hold, such as "goal", if the brief cannot do without it.
    asks: str = ""
    # What one worker is given: what an orchestrator plans, a file, or a few dependencies.
    unit: Literal["planned", "file", "dependency"] = "planned"
    anchor: bool = False
    verify: bool = False
    # What workers and verifiers both judge by.
    rubric: str = ""
    prompts: Prompts
    tools: Tools = Tools()
    result: ResultShape

    @model_validator(mode="after")
    def _check_stages(self) -> Self:
        if self.unit == "planned" and not self.prompts.orchestrator:
            raise ValueError("planned work needs prompts.orchestrator")
        if self.verify and not self.prompts.verifier:
            raise ValueError("verify = true needs prompts.verifier")
        required = self.result.json_schema.get("required", [])
        for name, kind in ANCHOR_FIELDS.items() if self.anchor else ():
            if name not in required or self.result.properties.get(name, {}).get("type") != kind:
                raise ValueError(f"anchor = true needs a required result field `{name}` ({kind})")
        return self


def parse_brief(data: bytes, label: str) -> Brief:
    """The brief in a TOML file. `label` names the file in errors."""
    if len(data) > MAX_BRIEF_BYTES:
        raise InputError(f"{label} is over a brief's limit of {MAX_BRIEF_BYTES:,} bytes.", "brief")
    try:
        return Brief.model_validate(tomllib.loads(decode(data)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{label} is not valid TOML: {error}.", "brief") from None
    except ValidationError as invalid:
        faults = "; ".join(
            f"{'.'.join(map(str, error['loc'])) or 'brief'}: {in_plain_words(error)}"
            for error in invalid.errors()
        )
        raise InputError(f"{label} is not a valid brief. {faults}.", "brief") from None


def read_brief(path: Path) -> Brief:
    try:
        with path.open("rb") as file:
            return parse_brief(file.read(MAX_BRIEF_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"Cannot read the brief {path}: {error.strerror}.", "brief") from None


@cache
def bundled_briefs() -> Mapping[str, Brief]:
    return {path.stem: read_brief(path) for path in sorted(BUNDLED.glob("*.toml"))}


@lru_cache(64)
def _check_json_schema(text: str) -> None:
    """It takes longer than all the rest of loading a brief, and every plan and page loads one."""
    try:
        Draft202012Validator.check_schema(json.loads(text))
    except SchemaError as error:
        raise ValueError(f"{error.json_path}: {error.message}") from None


def _check_nesting(node: object, depth: int = 0) -> None:
    if depth > MAX_SCHEMA_DEPTH:
        raise ValueError(f"it nests deeper than the limit of {MAX_SCHEMA_DEPTH} levels")
    if isinstance(node, dict):
        # A reference could loop, or make the validator fetch a URL.
        if "$ref" in node or "$dynamicRef" in node:
            raise ValueError("references are not supported: write the part out in place")
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        _check_nesting(child, depth + 1)


def severity_fault(field: dict[str, Any]) -> str:
    """Why a `severity` field of this schema would leave results with none, if it would."""
    if others := [str(c) for c in field.get("enum", []) if str(c).lower() not in SEVERITIES]:
        given = ", ".join(others)
    elif field.get("type") in ("integer", "number", "boolean", "array", "object"):
        given = "anything but text"
    else:
        return ""
    return (
        f"A severity of {given} counts as none when results are listed, sorted or fail a run. "
        f"Choose among {', '.join(SEVERITIES)}, or give the field another name."
    )


def severity_rank(severity: str) -> int:
    """0 for the most severe. No severity sorts last."""
    return SEVERITIES.index(severity) if severity in SEVERITIES else len(SEVERITIES)


def severity_in(result: dict[str, Any]) -> str:
    severity = str(result.get("severity", "")).lower()
    return severity if severity in SEVERITIES else ""

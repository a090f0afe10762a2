"""The parts of SARIF 2.1.0 that say what was found, and where. The rest is passed over."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel


class Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Many tools write null for what they leave out."""
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}


class Message(Part):
    text: str = ""
    markdown: str = ""
    id: str = ""
    arguments: list[str] = Field(default_factory=list)


class Reference(Part):
    """To a rule, a taxon or a part of the tool."""

    id: str = ""
    name: str = ""
    guid: str = ""
    index: int = -1
    tool_component: "Reference | None" = None


class Relationship(Part):
    target: Reference


class Configuration(Part):
    level: str = ""


class Rule(Part):
    id: str = ""
    name: str = ""
    short_description: Message | None = None
    message_strings: dict[str, Message] = Field(default_factory=dict)
    default_configuration: Configuration | None = None
    relationships: list[Relationship] = Field(default_factory=list)
    properties: dict[str, Any] = Field(default_factory=dict)


class Component(Part):
    name: str = ""
    guid: str = ""
    rules: list[Rule] = Field(default_factory=list)
    global_message_strings: dict[str, Message] = Field(default_factory=dict)


class Tool(Part):
    driver: Component
    extensions: list[Component] = Field(default_factory=list)


class ArtifactLocation(Part):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class Artifact(Part):
    location: ArtifactLocation | None = None


class Snippet(Part):
    text: str = ""


class Region(Part):
    start_line: int = 0
    end_line: int = 0
    char_offset: int = -1
    byte_offset: int = -1
    snippet: Snippet | None = None


class PhysicalLocation(Part):
    artifact_location: ArtifactLocation | None = None
    region: Region | None = None
    context_region: Region | None = None


class Location(Part):
    physical_location: PhysicalLocation | None = None


class Suppression(Part):
    status: str = "accepted"


class Result(Part):
    rule_id: str = ""
    rule_index: int = -1
    rule: Reference | None = None
    kind: str = "fail"
    level: str = ""
    message: Message
    locations: list[Location] = Field(default_factory=list)
    suppressions: list[Suppression] = Field(default_factory=list)
    baseline_state: str = ""
    taxa: list[Reference] = Field(default_factory=list)
    properties: dict[str, Any] = Field(default_factory=dict)


class Invocation(Part):
    execution_successful: bool = True


class Run(Part):
    tool: Tool
    # Absent when the tool did not get as far as looking.
    results: list[Result] | None = None
    artifacts: list[Artifact] = Field(default_factory=list)
    original_uri_base_ids: dict[str, ArtifactLocation] = Field(default_factory=dict)
    invocations: list[Invocation] = Field(default_factory=list)


class Log(Part):
    version: Literal["2.1.0"]
    runs: list[Run] = Field(min_length=1)

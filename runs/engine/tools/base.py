"""What a tool is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar
from uuid import UUID

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from runs.engine.code.spans import Span
from runs.engine.llm.messages import Json, ToolSpec

MAX_OUTPUT_CHARS = 32_000

A = TypeVar("A", bound=BaseModel)


class ToolError(Exception):
    """The tool could not do it. The model is given the message, and may try again."""


@dataclass(frozen=True)
class Output:
    text: str
    # The source lines that the text shows, whole or in part.
    spans: Sequence[Span] = ()


class Tool(ABC, Generic[A]):
    name: ClassVar[str]
    # A wave of tasks is one turn, however large the source.
    counts_towards_cap: ClassVar[bool] = True
    description: ClassVar[str]
    arguments: type[A]

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, schema_of(self.arguments))

    @abstractmethod
    async def run(self, arguments: A, call_id: UUID) -> Output:
        """After a crash this is called again with the same `call_id`."""

    def changes_files(self, text: str) -> bool:
        """Whether a call with these arguments might. Such a call runs alone, in its turn."""
        return False

    def preview(self, arguments: A) -> str:
        """Exactly what a call would do, for the person who approves it."""
        return arguments.model_dump_json(indent=2)

    def parse(self, text: str) -> A:
        try:
            return self.arguments.model_validate_json(text.strip() or "{}")
        except ValidationError as invalid:
            raise ToolError(_explain(invalid)) from None


def clip(text: str, limit: int = MAX_OUTPUT_CHARS) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[Cut at the limit of {limit:,} characters.]"


def unquote_json(value: object) -> object:
    """Weak models send a list or an object as a string of JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return from_json(value)
    return value


def _explain(invalid: ValidationError) -> str:
    errors = invalid.errors()
    if errors[0]["type"] == "json_invalid":
        return (
            "The arguments are not valid JSON; they may have been cut off. "
            "Send the call again, whole, and shorter if it was long."
        )
    faults = (f"{'.'.join(map(str, e['loc'])) or 'arguments'}: {e['msg']}" for e in errors[:8])
    return f"Invalid arguments. {'; '.join(faults)}."


@cache
def schema_of(arguments: type[BaseModel]) -> Json:
    """Pydantic's schema, flat and without its titles: every request pays for these bytes."""
    schema = arguments.model_json_schema()
    definitions = schema.pop("$defs", {})

    def lean(node: Any) -> Json:
        if "$ref" in node:
            node = definitions[node["$ref"].rpartition("/")[2]]
        node = {key: value for key, value in node.items() if key not in ("title", "default")}
        if "properties" in node:
            node["properties"] = {name: lean(part) for name, part in node["properties"].items()}
        if "items" in node:
            node["items"] = lean(node["items"])
        return dict(node)

    return lean(schema)

"""The forms in which models write a tool call as text, each read only if it is whole."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from uuid import uuid4

from runs.engine.llm.decoding import as_object, as_objects, parse
from runs.engine.llm.messages import Json

KIMI = re.compile(
    r"<\|tool_call_begin\|>\s*(?P<id>(?:functions\.)?(?P<name>[\w-]+)(?::\d+)?)\s*"
    r"<\|tool_call_argument_begin\|>\s*"
)
MISTRAL = re.compile(r"\[TOOL_CALLS\]\s*(?:(?P<name>[\w-]+)(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?\s*)?")
HERMES = re.compile(r"<tool_call>\s*")
FUNCTION = re.compile(r"(?:<tool_call>\s*)?<function=(?P<name>[\w-]+)>")
# With a closing tag left out, one value would swallow the next.
PARAMETER = re.compile(r"\s*<parameter=([\w-]+)>\n?((?:(?!<parameter=).)*?)\n?</parameter>", re.S)
FUNCTION_END = re.compile(r"\s*</function>(?:\s*</tool_call>)?")
# Some servers take the closing tag for a stop word, and cut it off.
JSON_END = re.compile(r"\s*(?:</tool_call>|<\|tool_call_end\|>|\Z)")
CALL_KEYS = {"name", "arguments", "parameters", "id", "type"}


@dataclass(frozen=True)
class WrittenCall:
    name: str
    arguments: Json
    id: str = ""


def read_calls(text: str, start: int, schemas: Mapping[str, Json]) -> tuple[list[WrittenCall], int]:
    """The calls that begin at `start`, and where they end. None, if they are broken."""
    if head := FUNCTION.match(text, start):
        return _read_xml(head, as_object(schemas.get(head["name"], {}).get("properties")))
    if head := MISTRAL.match(text, start):
        value, end = _json_at(text, head.end())
        value = {"name": head["name"], "arguments": value} if head["name"] else value
        listed = value if isinstance(value, list) else [value]
        # Mistral's templates take back only ids of nine letters and digits.
        calls = [call for item in listed if (call := as_call(item, uuid4().hex[:9]))]
        return calls if len(calls) == len(listed) else [], end
    if head := KIMI.match(text, start) or HERMES.match(text, start):
        value, end = _json_at(text, head.end())
        named = head.groupdict()
        call = as_call(named | {"arguments": value} if named else value, named.get("id", ""))
        if call and (tail := JSON_END.match(text, end)):
            return [call], tail.end()
    return [], start


def as_call(value: object, call_id: str = "") -> WrittenCall | None:
    fields = as_object(value)
    name, arguments = fields.get("name"), fields.get("arguments", fields.get("parameters"))
    arguments = parse(arguments) if isinstance(arguments, str) else arguments
    if isinstance(name, str) and isinstance(arguments, dict) and fields.keys() <= CALL_KEYS:
        return WrittenCall(name, arguments, call_id)
    return None


def _json_at(text: str, start: int) -> tuple[object, int]:
    try:
        _, end = json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        return None, start
    return parse(text[start:end]), end


def _read_xml(head: re.Match[str], properties: Json) -> tuple[list[WrittenCall], int]:
    arguments, end = {}, head.end()
    while parameter := PARAMETER.match(head.string, end):
        name, written = parameter.groups()
        arguments[name], end = _typed(written, as_object(properties.get(name))), parameter.end()
    tail = FUNCTION_END.match(head.string, end)
    return ([WrittenCall(head["name"], arguments)], tail.end()) if tail else ([], end)


def _typed(written: str, schema: Json) -> object:
    """The XML form has no quotes, so only the tool's schema can tell 1 from "1"."""
    types = [choice.get("type") for choice in (schema, *as_objects(schema.get("anyOf")))]
    if written.strip() == "null" and "null" in types:
        return None
    value = None if "string" in types else parse(written)
    return written if value is None else value

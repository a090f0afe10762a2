"""Mends what a model plainly meant, so that a slip of form costs no further call."""

import re
from typing import Any

from runs.engine.llm.messages import Json
from runs.engine.tools.base import unquote_json

WHOLE_NUMBER = re.compile(r"(?:L|lines? )?(-?\d{1,15})(?:\.0+| ?- ?\d+)?", re.IGNORECASE)
NUMBER = re.compile(r"(-?\d{0,15}\.?\d{1,15}) ?(%?)")
CWE = re.compile(r"(?:CWE\W{0,2})?0*(\d{1,5})\b", re.IGNORECASE)
TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def coerce(value: Any, schema: Json) -> Any:
    """The value in the form that the schema asks for, or unchanged if its meaning is in doubt."""
    if "enum" in schema:
        spelling = str(value).strip().lower()
        return next((choice for choice in schema["enum"] if str(choice).lower() == spelling), value)
    match schema.get("type"):
        case "object":
            return _as_object(unquote_json(value), schema)
        case "array":
            value = unquote_json(value)
            items = value if isinstance(value, list) else [value]
            return [coerce(item, _part(schema.get("items"))) for item in items]
        case "integer" if found := WHOLE_NUMBER.fullmatch(str(value).strip()):
            return int(found[1])
        case "number":
            return _as_number(value, schema)
        case "boolean":
            return TRUTH.get(str(value).strip().lower(), value)
        case "string" if isinstance(value, list) and all(isinstance(v, str) for v in value):
            return "\n".join(value)
        case "string" if type(value) in (int, float):
            return str(value)
    return value


def _as_object(value: Any, schema: Json) -> Any:
    if not isinstance(value, dict) or "properties" not in schema:
        return value
    # Only the brief's own fields are kept, so that a model cannot slip in one of ours.
    mended = {
        name: coerce(value[name], _part(part))
        for name, part in schema["properties"].items()
        if value.get(name) is not None
    }
    if isinstance(cwe := mended.get("cwe"), str) and (found := CWE.match(cwe.strip())):
        mended["cwe"] = f"CWE-{found[1]}"
    return mended


def _as_number(value: Any, schema: Json) -> Any:
    if not (found := NUMBER.fullmatch(str(value).strip())):
        return value
    number = value if isinstance(value, int | float) else float(found[1])
    is_percentage = schema.get("maximum") == 1 and (found[2] or 10 < number <= 100)
    return number / 100 if is_percentage else number


def _part(schema: object) -> Json:
    return schema if isinstance(schema, dict) else {}

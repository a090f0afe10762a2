"""Reading a provider's JSON, in which any part may be missing or of the wrong type."""

import json
import math
import re
from typing import Any

from runs.engine.llm.messages import Json, Usage

MAX_DEPTH = 100
# A count has to fit a database's integer column.
MAX_COUNT = 2**31 - 1
# PostgreSQL stores neither NUL nor half of a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def parse(text: str) -> object:
    """The JSON in `text`, safe to store and to send back, or None if it is not JSON."""
    try:
        return _made_safe(json.loads(text, strict=False), MAX_DEPTH)
    except (ValueError, RecursionError):
        return None


def _made_safe(value: object, depth_left: int) -> object:
    if depth_left < 0:
        raise ValueError("nested too deeply")
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, list):
        return [_made_safe(item, depth_left - 1) for item in value]
    if isinstance(value, dict):
        return {storable(key): _made_safe(item, depth_left - 1) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    items: list[Any] = value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, dict)]


def as_text(value: object) -> str:
    """A string, or the text of a list of content parts."""
    if isinstance(value, str):
        return value
    return "".join(as_text(part.get("text")) for part in as_objects(value))


def as_count(value: object) -> int | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return int(value) if 0 <= value <= MAX_COUNT else None


def present(fields: Json, *names: str) -> Json:
    """Those of the named fields that hold something."""
    return {name: fields[name] for name in names if fields.get(name)}


def read_usage(reported: Json, input_name: str, output_name: str) -> Usage | None:
    """None unless both sides were counted: a half-known cost must not pass for the whole."""
    input_tokens = as_count(reported.get(input_name))
    output_tokens = as_count(reported.get(output_name))
    if input_tokens is None or output_tokens is None or input_tokens + output_tokens == 0:
        return None
    inputs = as_object(reported.get(f"{input_name}_details"))
    outputs = as_object(reported.get(f"{output_name}_details"))
    cached = inputs.get("cached_tokens", reported.get("cached_tokens"))
    return Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cached_tokens=min(as_count(cached) or 0, input_tokens),
        cache_write_tokens=min(as_count(inputs.get("cache_write_tokens")) or 0, input_tokens),
        reasoning_tokens=as_count(outputs.get("reasoning_tokens")) or 0,
    )

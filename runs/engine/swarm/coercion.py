"""Coerces a model's value to the type that it plainly meant, which saves a further call."""

import re
from typing import Any

from jsonschema import Draft202012Validator

from runs.engine.catalog.briefs import SEVERITIES
from runs.engine.llm.messages import Json
from runs.engine.tools.base import unquote_json

WHOLE_NUMBER = re.compile(r"(?:L|lines? )?(-?\d{1,15})(?:\.0+| ?- ?\d+)?", re.IGNORECASE)
NUMBER = re.compile(r"(-?\d{0,15}\.?\d{1,15}) ?(%?)")
CWE = re.compile(r"(?:CWE\W{0,2})?0*(\d{1,5})\b", re.IGNORECASE)
TRUTH = {"true": True, "yes": True, "false": False, "no": False}
SEVERITY_WORDS = {severity: severity for severity in SEVERITIES} | {
    **dict.fromkeys(("crit", "blocker"), "critical"),
    **dict.fromkeys(("important", "major"), "high"),
    **dict.fromkeys(("moderate", "med"), "medium"),
    "minor": "low",
    **dict.fromkeys(("informational", "information", "informative", "note"), "info"),
}
# Words that say nothing of how grave a flaw is, as in "High risk (CVSS 7.5)".
SEVERITY_PADDING = {"severity", "risk", "cvss", "score", "v"}
OTHER_NAMES = {
    "title": ("name", "summary"),
    "severity": ("level", "risk"),
    "file": ("path", "filepath", "filename", "location"),
    "line": ("linenumber", "lineno", "startline", "linestart", "lines"),
    "evidence": ("quote", "snippet", "codesnippet", "code"),
    "description": ("details", "detail", "explanation"),
    "suggested_fix": ("fix", "remediation", "recommendation"),
    "cwe": ("cweid",),
}


def coerce(value: Any, schema: Json) -> Any:
    """The value in the form that the schema asks for, or unchanged if its meaning is in doubt."""
    if "enum" in schema:
        return _as_choice(value, schema["enum"])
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


def rename(given: Json, schema: Json) -> Json:
    """With each missing field taken from a key that plainly means it."""
    fields = schema["properties"]
    spare = {_letters(key): value for key, value in given.items() if key not in fields}
    renamed = dict(given)
    for name in fields:
        if given.get(name) is None:
            values = map(spare.get, (_letters(name), *OTHER_NAMES.get(name, ())))
            renamed[name] = next((value for value in values if value is not None), None)
    return renamed


def prune(value: Any, schema: Json, is_optional: bool = False) -> Any:
    """Without the optional fields, and the items of optional lists, that the schema refuses."""
    if isinstance(value, list):
        part = _part(schema.get("items"))
        items = [prune(item, part) for item in value]
        return [item for item in items if not is_optional or fits(item, part)]
    if not isinstance(value, dict):
        return value
    kept = {}
    for name, given in value.items():
        part = _part(schema.get("properties", {}).get(name))
        is_required = name in schema.get("required", ())
        pruned = prune(given, part, not is_required)
        if is_required or fits(pruned, part):
            kept[name] = pruned
    return kept


def fits(value: Any, schema: Json) -> bool:
    return Draft202012Validator(schema).is_valid(value)


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _as_choice(value: Any, choices: list[Any]) -> Any:
    by_spelling = {str(choice).lower(): choice for choice in choices}
    spelling = str(value).strip().lower()
    if spelling in by_spelling:
        return by_spelling[spelling]
    words = set(re.findall(r"[a-z]+", spelling)) - SEVERITY_PADDING
    meanings = {SEVERITY_WORDS.get(word, "") for word in words} if isinstance(value, str) else ()
    return by_spelling.get(min(meanings), value) if len(meanings) == 1 and all(meanings) else value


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

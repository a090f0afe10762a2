"""Catalog files, and the layers that come from them."""

import json
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from runs.engine.catalog.types import AgentType, Team
from runs.errors import InputError
from runs.text import decode
from runs.validation import in_plain_words

Kind = Literal["type", "team"]
Fields = dict[str, Any]
Layer = dict[tuple[Kind, str], Fields]

BUNDLED = Path(__file__).parent / "bundled" / "catalog"
ENTRY_POINT = "swarmweb.catalog"
MAX_CATALOG_BYTES = 2_000_000
MAX_ENTRIES = 500
SHAPES: dict[Kind, type[AgentType | Team]] = {"type": AgentType, "team": Team}
PERMISSION_FIELDS = ("tool_permission", "grant_permission")
SECTIONS: dict[str, Kind] = {"types": "type", "roles": "type", "teams": "team"}
MUST_HOLD = "must hold entries keyed by name, or a list of named entries."
KNOWN_FIELDS = {*AgentType.model_fields, *Team.model_fields}


def parse_catalog(data: bytes, label: str) -> Layer:
    """A file's entries as written. They are checked once merged with the layers below."""
    if len(data) > MAX_CATALOG_BYTES:
        raise InputError(f"{label} is over a catalog's limit of {MAX_CATALOG_BYTES:,} bytes.")
    try:
        content = json.loads(decode(data), parse_constant=lambda word: None)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{label} is not valid JSON: {error}. Mend it, and try again.") from None
    is_sectioned = isinstance(content, dict) and all(map(_is_section, content.items()))
    sections = content if is_sectioned else {"": content}
    entries = [(title, e) for title, part in sections.items() for e in _listed(part, label)]
    if not entries:
        raise InputError(f"{label} {MUST_HOLD}")
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"{label} is over a catalog's limit of {MAX_ENTRIES} entries.")
    layer: Layer = {}
    for title, entry in entries:
        name = entry.pop("name").strip()
        if _holds_entries(entry):
            raise InputError(
                f"In {label}, {name} holds entries where fields belong. "
                'Put them at the top, or put all entries under "types" and "teams".'
            )
        kind: Kind = "team" if {"stages", "loop"} & entry.keys() else SECTIONS.get(title, "type")
        if title and kind == "type":
            # This tells it from an override of a team of the same name.
            entry.setdefault("tool_permission", {})
        if (kind, name) in layer:
            raise InputError(f"{label} has the {kind} {name} twice. Keep one.")
        layer[kind, name] = entry
    return layer


def read_catalog(path: Path) -> Layer:
    try:
        with path.open("rb") as file:
            return parse_catalog(file.read(MAX_CATALOG_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


@cache
def shipped_layers() -> dict[str, Layer]:
    """An entry point gives a function that returns the paths of its package's files."""
    from_packages = [path for point in entry_points(group=ENTRY_POINT) for path in point.load()()]
    return {
        "bundled": _read_all(sorted(BUNDLED.glob("*.json"))),
        "package": _read_all(from_packages),
    }


def merged(layers: Iterable[Fields]) -> Fields:
    """Field by field, and permissions category by category, so an override widens nothing else."""
    fields: Fields = {}
    for layer in layers:
        for name, value in layer.items():
            below = fields.get(name)
            is_grid = name in PERMISSION_FIELDS and isinstance(value, dict)
            fields[name] = below | value if is_grid and isinstance(below, dict) else value
    return fields


def build(kind: Kind, name: str, fields: Fields) -> AgentType | Team:
    try:
        return SHAPES[kind].model_validate(fields | {"name": name})
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        where = "".join(f"{part}: " for part in fault["loc"])
        said = in_plain_words(fault)
        field = str(fault["loc"][0]) if fault["loc"] else None
        raise InputError(f"The {kind} {name!r} is not valid: {where}{said}.", field) from None


def _is_section(item: tuple[str, object]) -> bool:
    """A type may itself be called `types`, and then has fields where a section has entries."""
    title, part = item
    if isinstance(part, dict) and not part.keys() & set(PERMISSION_FIELDS):
        return title in SECTIONS and all(isinstance(entry, dict) for entry in part.values())
    return title in SECTIONS and isinstance(part, list)


def _listed(content: object, label: str) -> list[Fields]:
    if isinstance(content, dict) and all(isinstance(entry, dict) for entry in content.values()):
        return [{**entry, "name": name} for name, entry in content.items()]
    if isinstance(content, list) and all(map(_is_named, content)):
        return content
    raise InputError(f"{label} {MUST_HOLD}")


def _holds_entries(entry: Fields) -> bool:
    return not entry.keys() & KNOWN_FIELDS and any(
        isinstance(part, dict) and part.keys() & KNOWN_FIELDS for part in entry.values()
    )


def _is_named(entry: object) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("name"), str)


def _read_all(paths: Iterable[Path]) -> Layer:
    return {key: fields for path in paths for key, fields in read_catalog(Path(path)).items()}

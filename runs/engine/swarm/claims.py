"""One result from a worker, checked against the brief's schema and the source."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from runs.engine.catalog.briefs import SEVERITIES, Brief
from runs.engine.code.anchor import LONGEST_QUOTE, anchor, anchor_short
from runs.engine.code.paths import tidy
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace
from runs.engine.llm.messages import Json
from runs.engine.swarm.coercion import coerce, fits, prune, rename
from runs.engine.tools.base import unquote_json
from runs.text import one_line

MAX_TITLE_CHARS = 200
LINE_SUFFIX = re.compile(r"(?::L?|#L)(\d{1,9})(?:[-:]L?\d+)?$")


@dataclass(frozen=True)
class Claim:
    payload: Json
    # Where its evidence really is, under a brief that anchors.
    place: Span | None = None
    fault: str = ""

    @property
    def title(self) -> str:
        payload = self.payload
        names = ("title", "description", "evidence") if "title" in payload else ()
        texts = (*map(payload.get, names), *payload.values())
        title = next((text for text in texts if isinstance(text, str) and text.strip()), "Untitled")
        return one_line(title)[:MAX_TITLE_CHARS]


def check(item: object, brief: Brief, workspace: Workspace) -> Claim:
    """The claim, with all mended that has only one reading."""
    schema, given = brief.result.json_schema, unquote_json(item)
    if not isinstance(given, dict):
        return Claim({"value": item}, fault="A result must be an object.")
    payload = prune(coerce(rename(given, schema), schema), schema)
    if brief.anchor:
        payload = _with_plain_path(payload, workspace)
    if error := best_match(Draft202012Validator(schema).iter_errors(payload)):
        where = ".".join(map(str, error.absolute_path)) or "result"
        return Claim(payload, fault=f"Invalid {where}: {error.message[:300]}.")
    if not brief.anchor:
        return Claim(payload)
    if (path := payload["file"]) not in workspace:
        return Claim(payload, fault=f"There is no file {path[:300]!r}.")
    if (place := anchor(workspace, path, payload["evidence"], payload["line"])) is None:
        return Claim(payload, fault=f"Its evidence is not a quote from {path}.")
    return Claim(payload, place)


def salvage(claim: Claim, brief: Brief, workspace: Workspace, shown: Iterable[str]) -> Claim:
    """A faulty claim made usable, if its quote is in the source. Any other is left as it is."""
    if not claim.fault or not brief.anchor:
        return claim
    if not (place := _find_quote(claim.payload, workspace, shown)):
        return claim
    payload = dict(claim.payload)
    for name in brief.result.json_schema["required"]:
        part, value = brief.result.properties.get(name, {}), payload.get(name)
        if name in payload and fits(value, part):
            continue
        if name == "severity":
            # The gravest, so that no gate misses it.
            payload[name] = next((each for each in SEVERITIES if fits(each, part)), "")
        elif part.get("type") == "array":
            payload[name] = [item for item in value or [] if fits(item, part.get("items", {}))]
        elif part.get("type") == "string":
            payload[name] = value if isinstance(value, str) else ""
        else:
            payload.pop(name, None)
    if payload.get("title") == "":
        # The outputs head a finding with this field.
        payload["title"] = Claim(payload).title
    return Claim(payload | {"file": place.path, "line": payload.get("line", place.start)}, place)


def _find_quote(payload: Json, workspace: Workspace, shown: Iterable[str]) -> Span | None:
    path, quote, line = payload.get("file"), payload.get("evidence"), payload.get("line")
    if not isinstance(quote, str):
        return None
    quote, line = quote[:LONGEST_QUOTE], line if isinstance(line, int) else None
    if isinstance(path, str) and path in workspace:
        place = anchor(workspace, path, quote, line) or anchor_short(workspace, path, quote, line)
        if place:
            return place
    places = [place for other in shown if (place := anchor(workspace, other, quote, line))]
    return places[0] if len(places) == 1 else None


def _with_plain_path(payload: Json, workspace: Workspace) -> Json:
    """With `file` as the workspace names it, and the line from `path:line` if it has no other."""
    if not isinstance(name := payload.get("file"), str):
        return payload
    if path := workspace.resolve(name):
        return payload | {"file": path}
    name = tidy(unquote(name) if name.startswith("file:") else name)
    if suffix := LINE_SUFFIX.search(name):
        name = name[: suffix.start()]
        if not isinstance(payload.get("line"), int):
            payload = payload | {"line": int(suffix[1])}
    # Whatever stands before the source's root is cut off. The quote then proves the choice.
    tails = (name[slash.end() :] for slash in re.finditer("/", name))
    path = workspace.resolve(name) or next((tail for tail in tails if tail in workspace), None)
    return payload | {"file": path} if path else payload

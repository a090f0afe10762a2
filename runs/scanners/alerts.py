"""From a SARIF file to alerts: each result by itself, with all that it refers to looked up."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import unquote

from pydantic import ValidationError

from runs.engine.catalog.briefs import SEVERITIES
from runs.errors import InputError
from runs.scanners import sarif
from runs.text import decode
from runs.validation import in_plain_words

T = TypeVar("T")

MAX_BYTES = 50_000_000
TOO_LARGE = "That file is over the limit of 50 MB. Have the scanner cover less at a time."
MAX_TEXT_CHARS = 20_000

SUPPRESSED = "suppressed in the scanner"
NO_FLAW = "the scanner says that it is no flaw, or is gone"
SCANNER_FAILED = "the scanner did not finish, so results may be missing"

LEVELS = {"error": "high", "warning": "medium", "note": "low", "none": "info"}
# The least CVSS score for each.
SCORES = {"critical": 9.0, "high": 7.0, "medium": 4.0, "low": 0.1}
CWE = re.compile(r"\bcwe[-:/ ]?0*(\d{1,5})\b", re.IGNORECASE)
ARGUMENT = re.compile(r"\{\{|\}\}|\{(\d{1,4})\}")
# To another of the result's locations, by its number.
LINK = re.compile(r"\[([^\[\]]*)\]\(\d+\)")
SCHEME_AND_HOST = re.compile(r"^(?:[a-z][a-z+.-]+://[^/]*|file:)", re.IGNORECASE)
ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
# What some tools write in place of the code.
NO_SNIPPET = ("requires login", "REDACTED")


@dataclass(frozen=True)
class Alert:
    """As its scanner gave it, so any of its texts may hold a secret."""

    tool: str
    rule: str = ""
    summary: str = ""
    message: str = ""
    severity: str = ""
    cwe: str = ""
    path: str = ""
    line: int = 0
    end_line: int = 0
    char_offset: int = -1
    byte_offset: int = -1
    snippet: str = ""
    # The code around it, from this line on.
    context: str = ""
    context_line: int = 0
    # Why the file itself says that there is nothing here to verify.
    set_aside: str = ""


def read_alerts(data: bytes, name: str) -> list[Alert]:
    if len(data) > MAX_BYTES:
        raise InputError(TOO_LARGE, "findings")
    try:
        log = sarif.Log.model_validate(json.loads(decode(data)))
    except ValidationError as invalid:
        error = invalid.errors(include_input=False)[0]
        fault = f"{'.'.join(map(str, error['loc'])) or 'the file'}: {in_plain_words(error)}"
    except (ValueError, RecursionError) as error:
        fault = f"it is not JSON: {error}"
    else:
        return [alert for run in log.runs for alert in _alerts(run)]
    raise InputError(
        f"{name} is not SARIF 2.1.0 ({fault}). Have the scanner write that format to a file "
        "itself, as what it prints may hold other text.",
        "findings",
    )


def _alerts(run: sarif.Run) -> Iterator[Alert]:
    tool = _text(run.tool.driver.name) or "A scanner"
    if run.results is None or not all(each.execution_successful for each in run.invocations):
        yield Alert(tool, set_aside=SCANNER_FAILED)
    components = [*run.tool.extensions, run.tool.driver]
    by_id = {rule.id: rule for component in components for rule in component.rules if rule.id}
    for result in run.results or ():
        component, rule = _rule_of(result, run.tool, by_id)
        places = (each.physical_location for each in result.locations)
        place = next(filter(None, places), None) or sarif.PhysicalLocation()
        region = place.region or sarif.Region()
        around = place.context_region or sarif.Region()
        snippet = region.snippet.text if region.snippet else ""
        rule_id = result.rule_id or (result.rule and result.rule.id) or rule.id
        yield Alert(
            tool=tool,
            rule=_text(rule_id),
            summary=_text(_summary(rule)),
            message=_text(_message(result.message, rule, component)),
            severity=_severity(result, rule),
            cwe=_cwe(result, rule),
            path=_text(_path(place.artifact_location, run)),
            line=max(0, region.start_line),
            end_line=region.end_line,
            char_offset=region.char_offset,
            byte_offset=region.byte_offset,
            snippet="" if snippet.strip() in NO_SNIPPET else _text(snippet),
            context=_text(around.snippet.text) if around.snippet else "",
            context_line=around.start_line,
            set_aside=_why_set_aside(result),
        )


def _text(text: str) -> str:
    """JSON can hold a NUL or half a character, which a database cannot."""
    return text[:MAX_TEXT_CHARS].encode(errors="replace").decode().replace("\0", "").strip()


def _at(items: Sequence[T], index: int) -> T | None:
    return items[index] if 0 <= index < len(items) else None


def _rule_of(
    result: sarif.Result, tool: sarif.Tool, by_id: dict[str, sarif.Rule]
) -> tuple[sarif.Component, sarif.Rule]:
    reference, component = result.rule or sarif.Reference(), tool.driver
    if owner := reference.tool_component:
        named = (
            each
            for each in tool.extensions
            if (owner.guid and each.guid == owner.guid) or (owner.name and each.name == owner.name)
        )
        component = _at(tool.extensions, owner.index) or next(named, component)
    rule_id = result.rule_id or reference.id
    rule = _at(component.rules, max(result.rule_index, reference.index))
    # A result's id may add one level to its rule's. Files that were merged have stale indexes.
    names = (rule_id, rule_id.rpartition("/")[0])
    if not rule or (rule_id and rule.id not in names):
        rule = by_id.get(names[0]) or by_id.get(names[1]) or sarif.Rule()
    return component, rule


def _summary(rule: sarif.Rule) -> str:
    """Some tools only repeat the rule's id there."""
    texts = (rule.short_description.text if rule.short_description else "", rule.name)
    return next((text for text in texts if text and not text.endswith(rule.id or "\0")), "")


def _message(message: sarif.Message, rule: sarif.Rule, component: sarif.Component) -> str:
    stored = rule.message_strings.get(message.id) or component.global_message_strings.get(
        message.id
    )
    text = message.text or message.markdown or (stored.text if stored else "")

    def fill(found: re.Match[str]) -> str:
        argument = _at(message.arguments, int(found[1])) if found[1] else found[0][0]
        return found[0] if argument is None else argument[:MAX_TEXT_CHARS]

    text = text[:MAX_TEXT_CHARS]
    # With no arguments, most tools leave the braces of code as they are.
    return LINK.sub(r"\1", ARGUMENT.sub(fill, text, count=100) if message.arguments else text)


def _severity(result: sarif.Result, rule: sarif.Rule) -> str:
    for properties in (result.properties, rule.properties):
        # The second is bandit's.
        said = str(properties.get("security-severity") or properties.get("issue_severity")).lower()
        if said in SEVERITIES:
            return said
        with suppress(ValueError, StopIteration):
            return next(word for word, least in SCORES.items() if float(said) >= least)
    usual = rule.default_configuration.level if rule.default_configuration else ""
    return LEVELS.get((result.level or usual).lower(), "medium")


def _cwe(result: sarif.Result, rule: sarif.Rule) -> str:
    taxa = [*result.taxa, *(relationship.target for relationship in rule.relationships)]
    names = [f"{t.tool_component.name if t.tool_component else ''} {t.id}" for t in taxa]
    tags = [part.properties.get(name) for part in (result, rule) for name in ("cwe", "tags")]
    found = CWE.search(str([names, tags]))
    return f"CWE-{found[1]}" if found else ""


def _path(location: sarif.ArtifactLocation | None, run: sarif.Run) -> str:
    """With forward slashes, and below as many of its bases as the file defines."""
    if location and not location.uri:
        artifact = _at(run.artifacts, location.index)
        location = artifact.location if artifact else None
    if not (location and location.uri):
        return ""
    # Each base is used once, so that a circle of them ends.
    path, bases = "", dict(run.original_uri_base_ids)
    while location and not ABSOLUTE.match(path):
        part = unquote(SCHEME_AND_HOST.sub("", location.uri.replace("\\", "/")))
        path = posixpath.join(part.replace("\\", "/"), path)
        location = bases.pop(location.uri_base_id, None)
    return posixpath.normpath(path)


def _why_set_aside(result: sarif.Result) -> str:
    if result.kind in ("pass", "notApplicable") or result.baseline_state == "absent":
        return NO_FLAW
    statuses = {suppression.status for suppression in result.suppressions}
    return SUPPRESSED if statuses == {"accepted"} else ""

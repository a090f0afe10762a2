"""A finding as a report tells it, in Markdown or in HTML."""

from dataclasses import dataclass
from typing import NamedTuple

from runs.cases.cwe import name_of
from runs.engine.llm.messages import Json
from runs.models import Case, Run, Sighting
from runs.reporting.counts import verdict_word
from runs.reporting.findings import shown_verification
from runs.reporting.highlight import language_of
from runs.reporting.links import Links

# Shown in a finding's heading and first line, not among its fields.
HEADLINE_FIELDS = ("title", "severity", "file", "line", "evidence", "cwe", "confidence")
CLOSED = ("fixed", "dismissed")
STATES = dict(Case.State.choices)
CHANGES = dict(Sighting.Change.choices)


class Quote(NamedTuple):
    place: str
    url: str
    code: str
    language: str
    note: str = ""


@dataclass(frozen=True)
class Entry:
    case: str
    case_url: str
    title: str
    severity: str
    tier: str
    cause: str
    # The list that it is in, and the word for its state.
    section: str
    status: str
    change: str
    quote: Quote
    trace: list[Quote]
    facts: dict[str, str]
    # By label: Markdown, or a list of phrases.
    prose: list[tuple[str, str | list[str]]]

    @property
    def is_closed(self) -> bool:
        return self.section in CLOSED


class Entries:
    """Makes them for one run, whose options and brief it reads once."""

    def __init__(self, run: Run, links: Links) -> None:
        self._links, self._shape = links, run.brief.result
        self._verifies, self._passes = run.brief.verify, run.options.passes
        self._has_earlier = bool(run.previous_id)
        placed = (*HEADLINE_FIELDS, self._shape.tier, self._shape.trace)
        self._labels = {
            name: name.replace("_", " ").capitalize()
            for name in self._shape.properties
            if name not in placed
        }

    def __call__(self, item: Json) -> Entry:
        triage, shape = item["triage"], self._shape
        word = verdict_word(shown_verification(item))
        section = section_of(triage["state"], word)
        judged = word.capitalize() if self._verifies else ""
        return Entry(
            case=str(triage["case"]),
            case_url=self._links.to_case(triage["case"]),
            title=str(item["title"]),
            severity=str(item.get("severity") or ""),
            tier=str(item.get(shape.tier) or ""),
            cause=str(item.get(shape.group) or ""),
            section=section,
            status=judged if section == word else str(STATES[triage["state"]]),
            change=str(CHANGES.get(item["change"], "")) if self._has_earlier else "",
            quote=self._quote(item),
            trace=[self._quote(step, step["note"]) for step in item.get(shape.trace, [])],
            facts=self._facts(item, judged),
            prose=self._prose(item),
        )

    def _quote(self, place: Json, note: str = "") -> Quote:
        path, line = str(place.get("file") or ""), place.get("line")
        return Quote(
            place=f"{path}:{line}" if path and line else path,
            url=self._links.to_code(path, line),
            code=str(place.get("evidence") or ""),
            language=language_of(path),
            note=note,
        )

    def _facts(self, item: Json, judged: str) -> dict[str, str]:
        cwe, triage = str(item.get("cwe") or ""), item["triage"]
        passes = f" in {item['passes']} of {self._passes} passes" if self._passes > 1 else ""
        state = str(STATES[triage["state"]])
        is_changed = item.get("on_changed_lines")
        facts = {
            "Kind": f"{cwe}: {name}" if (name := name_of(cwe)) else cwe,
            "Diff": ""
            if is_changed is None
            else f"{'On' if is_changed else 'Not on'} changed lines",
            "Found by": item["found_by"] and ", ".join(item["found_by"]) + passes,
            "Verification": judged,
            "Triage": f"{state}. {triage['reason']}" if triage["reason"] else state,
            "Owner": triage["assignee"] or "Nobody",
        }
        return {name: value for name, value in facts.items() if value}

    def _prose(self, item: Json) -> list[tuple[str, str | list[str]]]:
        fields = [(label, item.get(name)) for name, label in self._labels.items()]
        if item["verdict"]:
            fields.append(("Verifier", item["verdict"]["reasoning"]))
        elif doubts := [vote["reasoning"] for vote in item["votes"] if vote["undecided"]]:
            fields.append(("The verifier could not tell", doubts[-1]))
        return [
            (label, list(map(_words, value)) if isinstance(value, list) else _words(value))
            for label, value in fields
            if value not in (None, "", [])
        ]


def section_of(state: str, verification: str) -> str:
    """A person's word comes before a verifier's."""
    if state in Case.DISMISSED:
        return "dismissed"
    if state == Case.State.OPEN or (state, verification) == (Case.State.CONFIRMED, "overruled"):
        return verification
    return state


def _words(value: object) -> str:
    """A brief's field may hold any JSON."""
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_words(part)}" for name, part in value.items())
    if isinstance(value, list):
        return ", ".join(map(_words, value))
    return ("Yes" if value else "No") if isinstance(value, bool) else str(value)

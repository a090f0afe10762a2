"""The triage list: its rows, and filters that each count what choosing them would leave."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import Case, Max, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Coalesce, NullIf

from runs.engine.catalog.briefs import ResultShape, severity_rank
from runs.engine.swarm.records import Verification
from runs.models import Case as TriagedCase
from runs.models import Run, Sighting, Source, User
from runs.models.findings import OVERRULED, UNDECIDED, outcome
from runs.models.sources import label_sources
from runs.reporting.masking import Mask, Quoted, masks_for_findings
from runs.web.presenters.due import Due, due_dates

# By the name of its field in `Row` and in the URL.
FACETS = {
    "source": "Source",
    "tier": "Tier",
    "severity": "Severity",
    "verification": "Verification",
    "state": "State",
    "change": "Change",
    "kind": "CWE",
    "folder": "Path",
    "persona": "Persona",
    "assignee": "Assignee",
}
ORDERS = {
    "severity": lambda row: (severity_rank(row.severity), row.path, row.line),
    "path": lambda row: (row.path, row.line),
    "newest": lambda row: -row.case,
    "due": lambda row: (not row.due, row.due or (), severity_rank(row.severity), row.case),
}
# Where a value in the URL is not the word for it on the page.
WORDS: dict[str, Mapping[str, str]] = {
    "verification": {Verification.CONFIRMED: "Verified"},
    "state": dict(TriagedCase.State.choices),
    "change": dict(Sighting.Change.choices),
}
# These are shown as they were written.
NAMES = ("kind", "folder", "persona", "assignee")
# The heading over rows that have no value, where "No tier" and its like would not do.
WITHOUT = {"kind": "No CWE", "folder": "Top folder", "assignee": "Unassigned"}
# A search for CWE-89 or orders.py:5 does not mean CWE-890 or line 50.
NUMBERED = re.compile(r"(cwe-|.+:|#)\d+")
MAX_CHOICES = 40
# What it takes to mask a row's texts.
QUOTED = ("finding__run", "finding__path", "finding__quote_start", "finding__quote")
Masks = dict[int | None, Mask]
# By facet: its values in order, where that depends on the list.
Orders = Mapping[str, list[str]]

# A case whose run was deleted has only its last claim to go by.
VERIFICATION = Case(
    When(finding__resolution__gt="", then=Value("")),
    When(finding__is_undecided=True, then=Value(UNDECIDED)),
    When(finding__isnull=False, then=outcome("finding__")),
    When(case__is_upheld=True, case__claimed_verification="refuted", then=Value(OVERRULED)),
    default="case__claimed_verification",
    output_field=TextField(),
)


class Row(NamedTuple):
    id: int
    case: int
    version: int
    title: str
    path: str
    line: int
    severity: str
    verification: str
    state: str
    change: str
    kind: str
    folder: str
    persona: list[str]
    assignee: str
    tier: str
    # What it shares with other rows of the list, if it does.
    cause: str
    # Its id, as the URL has it.
    source: str
    due: Due | None
    source_label: str

    @property
    def is_refuted(self) -> bool:
        return self.verification == Verification.REFUTED

    @property
    def is_closed(self) -> bool:
        return self.state not in TriagedCase.LIVE or self.change == Sighting.Change.FIXED

    @property
    def change_label(self) -> str:
        return _label("change", self.change, {})


@dataclass(frozen=True)
class Facet:
    name: str
    label: str
    chosen: str
    counts: list[tuple[str, int]]
    sources: Mapping[str, str]

    @property
    def chosen_label(self) -> str:
        return _label(self.name, self.chosen, self.sources)

    @property
    def choices(self) -> list[tuple[str, str, int]]:
        return [(value, _label(self.name, value, self.sources), n) for value, n in self.counts]


class Switch(NamedTuple):
    """A filter that is on or off."""

    name: str
    is_on: bool
    total: int


def of_run(run: Run) -> QuerySet[Sighting]:
    return run.sightings.filter(~Q(change="") | Q(finding__run=run))


def of_source(source: Source) -> QuerySet[Sighting]:
    return last_seen(Sighting.objects.filter(case__source=source))


def of_all_sources(user: User) -> QuerySet[Sighting]:
    return last_seen(Sighting.objects.visible_to(user))


def last_seen(sightings: QuerySet[Sighting]) -> QuerySet[Sighting]:
    """Each of their cases as it was last seen, reviews of branches aside."""
    seen = sightings.filter(Q(run__in=Run.objects.mainline()) | Q(run=None)).exclude(change="")
    return Sighting.objects.filter(
        pk__in=seen.values("case").annotate(last=Max("pk")).values("last")
    )


def listing(
    sightings: QuerySet[Sighting],
    query: Mapping[str, Any],
    reader: User | None = None,
    is_across: bool = False,
) -> dict[str, Any]:
    """Only a list across sources names them."""
    masks = masks_for_findings(sightings.values_list("finding__run", flat=True).distinct())
    # What a run adds from here on has no mask yet, and waits for the next request.
    sightings = sightings.filter(Q(finding=None) | Q(finding__run__in=masks.keys() - {None}))
    everything = _rows(sightings, masks)
    sources = _source_labels(everything, reader) if is_across else {}
    facets = {name: label for name, label in FACETS.items() if is_across or name != "source"}
    if text := query.get("q", ""):
        found = _searched(sightings, text, masks)
        everything = [row for row in everything if row.id in found]
    shows_refuted = query.get("view") == "refuted"
    rows = [row for row in everything if row.is_refuted == shows_refuted]
    passing = {name: _passing(rows, name, query[name]) for name in facets if query.get(name)}
    switches = {
        "mine": {row.id for row in rows if reader and row.assignee == reader.username},
        "overdue": {row.id for row in rows if row.due and row.due.is_past},
    }
    passing |= {name: ids for name, ids in switches.items() if query.get(name)}

    def narrowed(but: str = "") -> list[Row]:
        others = [ids for name, ids in passing.items() if name != but]
        kept = set.intersection(*others) if others else None
        return rows if kept is None else [row for row in rows if row.id in kept]

    shown = sorted(narrowed(), key=ORDERS.get(query.get("sort", ""), ORDERS["severity"]))
    shown.sort(key=lambda row: row.change == Sighting.Change.FIXED)
    # Tiers are kept apart unless the user asks for something else.
    group = query.get("group", "tier" if any(row.tier for row in rows) else "")
    group = group if group in facets else ""
    tiers = _tiers(masks.keys() - {None})
    orders = {"tier": tiers, "source": list(sources)}
    if group:
        shown.sort(key=lambda row: _place_of(group, _group_of(row, group), orders))
    if query.get("sort", "severity") == "severity":
        shown = _causes_together(shown, group)
    else:
        shown = [row._replace(cause="") for row in shown]
    if is_across and group != "source":
        shown = [row._replace(source_label=sources.get(row.source, "")) for row in shown]
    refuted = len(rows) if shows_refuted else len(everything) - len(rows)
    return {
        "rows": [(group and _heading(row, group, sources), row) for row in shown],
        "grouped_by": group,
        "group_label": FACETS.get(group, "Nothing"),
        "order": query["sort"] if query.get("sort") in ORDERS else "severity",
        "is_narrowed": bool(passing or text),
        "facets": [
            Facet(name, label, query.get(name, ""), _counts(narrowed(name), name, orders), sources)
            for name, label in facets.items()
        ],
        "switches": [
            Switch(name, name in passing, sum(row.id in ids for row in narrowed(but=name)))
            for name, ids in switches.items()
        ],
        "orders": ORDERS,
        "shows_refuted": shows_refuted,
        "refuted_count": refuted,
        "standing_count": len(everything) - refuted,
    }


def _source_labels(rows: list[Row], reader: User | None) -> dict[str, str]:
    """By id, in the order of the alphabet."""
    sources = Source.objects.filter(pk__in={row.source for row in rows}).only("name", "identity")
    label_sources(sources, reader)
    return {str(s.pk): s.label for s in sorted(sources, key=lambda s: s.label.casefold())}


def _causes_together(rows: list[Row], group: str) -> list[Row]:
    """Within each group, a cause's places follow the first of them."""
    causes = defaultdict(list)
    for row in rows:
        causes[group and _group_of(row, group), row.source, row.cause or row.id].append(row)
    return [
        row._replace(cause="") if row.cause and len(places) == 1 else row
        for places in causes.values()
        for row in places
    ]


def _searched(sightings: QuerySet[Sighting], text: str, masks: Masks) -> set[int]:
    """In the masked text: a match inside a secret would give it away a letter at a time."""
    words = text.replace("\0", " ").casefold().split()[:10]
    columns = sightings.values_list(
        *("pk", "case", "case__fingerprint", "path", "line", *QUOTED),
        *("case__kind", "case__title", "finding__title", "finding__payload__description"),
    )
    found = set()
    for pk, case, fingerprint, path, line, run, quoted_path, start, quote, *prose in columns:
        texts = [str(part) for part in (quote, *prose) if part]
        shown = "\n".join(
            [f"#{case} {path}:{line}", *masks[run](texts, _quoting(quoted_path, start, quote))]
        ).casefold()
        if all(word == fingerprint or _holds(shown, word) for word in words):
            found.add(pk)
    return found


def _holds(text: str, word: str) -> bool:
    if word in text and NUMBERED.fullmatch(word):
        return bool(re.search(rf"{re.escape(word)}(?!\d)", text))
    return word in text


def _quoting(path: str | None, start: int, quote: str) -> Quoted | None:
    return Quoted(path, start, quote) if path else None


def _rows(sightings: QuerySet[Sighting], masks: Masks) -> list[Row]:
    columns = sightings.values_list(
        *("pk", "case", "case__version"),
        Coalesce("finding__title", "case__title"),
        *("path", "line"),
        Coalesce(
            NullIf("case__severity", Value("")),
            "finding__severity",
            "case__claimed_severity",
            output_field=TextField(),
        ),
        VERIFICATION,
        *("case__state", "change", "case__kind"),
        Coalesce("case__assignee__username", Value("")),
        Coalesce("finding__tier", Value(""), output_field=TextField()),
        Coalesce("finding__group", Value(""), output_field=TextField()),
        "finding__results__finder",
        "case__source",
        *QUOTED,
    )
    sources = {source for *_, source, _, _, _, _ in columns}
    dues = due_dates(TriagedCase.objects.filter(source__in=sources))
    rows: dict[int, Row] = {}
    for *values, kind, assignee, tier, cause, finder, source, run, quoted, start, quote in columns:
        pk, path, mask = values[0], values[4], masks[run]
        if pk not in rows:
            about = _quoting(quoted, start, quote)
            values[3], kind, cause = mask([values[3], kind, cause], about)
            folder = path[: path.rfind("/") + 1]
            rest = (assignee, tier, cause, str(source), dues.get(values[1]))
            rows[pk] = Row._make([*values, kind.upper(), folder, [], *rest, ""])
        if (finder := mask(finder)) and finder not in rows[pk].persona:
            rows[pk].persona.append(finder)
    return list(rows.values())


def _passing(rows: list[Row], name: str, value: str) -> set[int]:
    if name == "persona":
        return {row.id for row in rows if value in row.persona}
    return {row.id for row in rows if getattr(row, name) == value}


def _counts(rows: list[Row], name: str, orders: Orders) -> list[tuple[str, int]]:
    if name == "persona":
        counts = Counter(persona for row in rows for persona in row.persona)
    else:
        counts = Counter(map(attrgetter(name), rows))
    del counts[""]
    most = counts.most_common(None if name == "source" else MAX_CHOICES)
    return sorted(most, key=lambda pair: _place_of(name, pair[0], orders))


def _group_of(row: Row, name: str) -> str:
    return ", ".join(sorted(row.persona)) if name == "persona" else str(getattr(row, name))


def _heading(row: Row, name: str, sources: Mapping[str, str]) -> str:
    return _label(name, _group_of(row, name), sources) or WITHOUT.get(name, f"No {name}")


def _label(name: str, value: str, sources: Mapping[str, str]) -> str:
    if name == "source":
        return sources.get(value, f"#{value}")
    if name in NAMES:
        return value
    return WORDS.get(name, {}).get(value) or value.replace("_", " ").capitalize()


def _tiers(run_ids: set[int | None]) -> list[str]:
    """As their briefs list them, which is gravest first. The latest run's brief leads."""
    runs = Run.objects.filter(pk__in=run_ids).order_by("-pk")
    shapes = runs.values_list("frozen_brief__result", flat=True)
    tiered = (ResultShape.model_validate(shape) for shape in shapes if shape and shape.get("tier"))
    return list(dict.fromkeys(tier for shape in tiered for tier in shape.tiers))


def _place_of(name: str, value: str, orders: Orders) -> tuple[bool, int, str]:
    if name == "severity":
        return not value, severity_rank(value), value
    order = orders.get(name) or list(WORDS.get(name, ()))
    return not value, order.index(value) if value in order else len(order), value

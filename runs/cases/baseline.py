"""A baseline: a run's standing cases and the source's triage, for a home that has neither."""

from pathlib import Path
from typing import Annotated, Literal

from django.db.models import Q
from pydantic import BaseModel, Field, ValidationError

from runs.cases import history, triage
from runs.cases.claims import statement_of
from runs.engine.code.fingerprints import LineFinder, LineFingerprint, Location, Wanted
from runs.errors import InputError
from runs.models import Case, CaseLog, Run, Sighting
from runs.options import Line, Prose, Severity
from runs.sources.batches import Atomic, in_batches
from runs.text import decode
from runs.validation import in_plain_words

MAX_BASELINE_BYTES = 50_000_000


class Entry(BaseModel):
    fingerprint: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    title: Prose
    kind: Prose
    landmark: LineFingerprint
    state: Case.State
    reason: Prose = ""
    severity: Severity | Literal[""] = ""
    # A checksum by which its line is followed through a small edit.
    statement: int | None = None


class Baseline(BaseModel):
    format: Literal[1]
    brief: Line
    cases: list[Entry]


def export_baseline(run: Run) -> Baseline:
    known = Q(pk__in=history.standing(run).values("case")) | Q(state__in=Case.DISMISSED)
    chosen = run.source.cases.filter(known, brief=run.name, landmark__isnull=False)
    entries = [
        Entry.model_validate(case, from_attributes=True).model_copy(
            update={"statement": statement_of(case)}
        )
        for case in chosen.exclude(state=Case.State.FIXED).order_by("fingerprint")
    ]
    return Baseline(format=1, brief=run.name, cases=entries)


def read_baseline(name: str, brief: str) -> Baseline:
    try:
        with Path(name).expanduser().open("rb") as file:
            data = file.read(MAX_BASELINE_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read the baseline {name}: {error.strerror}.", "baseline"
        ) from None
    if len(data) > MAX_BASELINE_BYTES:
        raise InputError(f"{name} is over a baseline's limit of {MAX_BASELINE_BYTES:,} bytes.")
    try:
        baseline = Baseline.model_validate_json(decode(data))
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "the file"
        raise InputError(
            f"{name} is not a baseline ({where}: {in_plain_words(fault)}). "
            "Give a run's baseline.json."
        ) from None
    if baseline.brief != brief:
        raise InputError(f"{name} is a baseline of {baseline.brief}. Give one of {brief}.")
    return baseline


def adopt(run: Run, baseline: Baseline, finder: LineFinder, atomic: Atomic) -> None:
    """Mark what the baseline knows. Triage done in this home wins over the baseline's."""
    # A flaw that was thought fixed is news if it is there.
    entries = {e.fingerprint: e for e in baseline.cases if e.state != Case.State.FIXED}
    wanted = {key: Wanted(e.landmark, e.kind or e.title, e.statement) for key, e in entries.items()}
    places = finder.locate(wanted).places
    sightings = run.sightings.select_related("case").defer("case__claim", "case__landmark")
    held = {(s.path, s.line, s.case.kind or s.case.title): s for s in sightings}
    for fingerprints in in_batches(list(places)):
        with atomic("applying the baseline"):
            batch = []
            for fingerprint in fingerprints:
                entry, place = entries[fingerprint], places[fingerprint]
                known = held.get((*place, wanted[fingerprint].kind))
                batch.append((known or _sighting_of(run, entry, place), entry))
            _mark(batch)


def _sighting_of(run: Run, entry: Entry, place: Location) -> Sighting:
    case, _ = run.source.cases.get_or_create(
        brief=run.name,
        fingerprint=entry.fingerprint,
        defaults={"title": entry.title, "kind": entry.kind, "landmark": entry.landmark},
    )
    return Sighting.objects.get_or_create(run=run, case=case, defaults=place._asdict())[0]


def _mark(batch: list[tuple[Sighting, Entry]]) -> None:
    Sighting.objects.filter(pk__in=[sighting.pk for sighting, _ in batch]).update(in_baseline=True)
    said = CaseLog.objects.filter(case__in=[sighting.case_id for sighting, _ in batch])
    triaged = set(said.exclude(author__in=("", "baseline")).values_list("case", flat=True))
    for sighting, entry in batch:
        if sighting.case_id not in triaged:
            decided = entry.model_dump(include={"state", "reason", "severity"})
            triage.apply(sighting.case, decided, author="baseline")

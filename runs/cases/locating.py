"""Where a source's known cases stand in a new run's snapshot."""

from collections import defaultdict

from runs.cases.claims import LastClaim, is_live, statement_of
from runs.engine.code.changes import Changes
from runs.engine.code.fingerprints import LineFinder, LineFingerprint, Wanted
from runs.engine.code.workspace import Workspace
from runs.models import Run, Sighting


def locate(run: Run, finder: LineFinder) -> list[Sighting]:
    """A sighting for each, not yet saved."""
    known = run.source.cases.filter(brief=run.name, landmark__isnull=False).order_by("pk")
    cases, asked_for = {case.pk: case for case in known}, run.options.recheck
    wanted = {
        pk: Wanted(LineFingerprint(*case.landmark), case.kind or case.title, statement_of(case))
        for pk, case in cases.items()
    }
    located = finder.locate(wanted)
    gone = {
        pk: (wanted[pk].mark, claim.text)
        for pk, case in cases.items()
        if pk not in located.places
        and (is_live(case) or pk in asked_for)
        and (claim := LastClaim.of(case))
    }
    held = defaultdict(set)
    for pk, place in located.places.items():
        held[place].add(wanted[pk].kind)
    likely = finder.successors(gone, lambda pk, place: wanted[pk].kind in held.get(place, ()))
    sightings = []
    for pk, (mark, *_) in wanted.items():
        path, line = located.places.get(pk, (mark.path, 0))
        path, likely_line = likely.get(pk, (path, 0))
        is_gone = not line and pk not in located.lost
        sightings.append(
            Sighting(
                run=run, case_id=pk, path=path, line=line, likely_line=likely_line, is_gone=is_gone
            )
        )
    return sightings


def cases_at_base(run: Run, changes: Changes) -> list[int]:
    """Only these can a change have fixed. A branch also lacks what was written after it began."""
    before = LineFinder(Workspace(dict(changes.before.values())))
    return [sighting.case_id for sighting in locate(run, before) if sighting.line]

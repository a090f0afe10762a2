"""A drafted fix is called a fix only once a verifier has failed to find the flaw in it."""

from runs.cases.claims import LastClaim, last_finding, statement_of
from runs.cases.rechecks import as_finding, old_code_of
from runs.engine.catalog.briefs import Brief
from runs.engine.code.fingerprints import LineFinder, LineFingerprint, Wanted
from runs.engine.code.workspace import Workspace
from runs.engine.swarm import records
from runs.engine.swarm.fix_check import FIX_CHECK, FIXED
from runs.errors import InputError
from runs.library.briefs import find_brief
from runs.models import Case, Run, Sighting
from runs.options import RunOptions
from runs.sources.never_send import barred


def check_fixable(case: Case, options: RunOptions) -> None:
    """The task of a fix quotes the finding, with its trace."""
    paths = {case.landmark[0]} if case.landmark else set()
    if last := last_finding(case):
        paths |= {last.path, *(step["file"] for step in last.trace)}
    if found := barred(paths - {""}, options, case.source):
        raise InputError(
            f"{min(found)} is never sent, and the task of a fix would quote it. Fix it by hand."
        )


def fix_to_check(run: Run, patched: Workspace) -> tuple[Brief, records.Finding] | None:
    """The claim that this run was to fix, as it stands in its patched workspace."""
    case = Case.objects.filter(fixes=run, landmark__isnull=False).first()
    if not (case and (claim := LastClaim.of(case)) and run.edits.exists()):
        return None
    last = last_finding(case)
    brief = last.run.brief if last else find_brief(case.brief)
    if not brief.verify:
        return None
    mark, finder = LineFingerprint(*case.landmark), LineFinder(patched)
    sighting = Sighting(path=mark.path)
    if place := finder.locate({0: Wanted(mark, "", statement_of(case))}).places.get(0):
        sighting.path, sighting.line = place
    elif place := finder.successors({0: (mark, claim.text)}, lambda *_: False).get(0):
        sighting.path, sighting.likely_line = place
    return brief, as_finding(case, sighting, patched, old_code_of(claim, last))


def has_passed_recheck(run: Run) -> bool:
    return run.agents.filter(role=FIX_CHECK, answer__startswith=FIXED).exists()

"""A finding that an incremental run carries unchanged is not copied: the two runs share its row.

The later run's sighting points at it. Before either run changes the finding, or its owner is
deleted, the later run gets a copy, so that one run never alters what another has said.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID, uuid5

from django.db import transaction
from django.db.models import Model, OuterRef, QuerySet, Subquery

from runs.cases.claims import LastClaim, Origin
from runs.cases.matching import change_of
from runs.engine.agent.records import Record
from runs.engine.swarm import records
from runs.models import Finding, Result, Run, Sighting, Verdict
from runs.sources.batches import TurnTaking, in_batches

TABLES: dict[type[Record], Any] = {
    records.Finding: Finding,
    records.Result: Result,
    records.Verdict: Verdict,
}


def share(run: Run, findings: Sequence[Finding]) -> set[UUID]:
    """Share those that the run has nothing to add to, and return them. Hold the source's lock."""
    settled = {finding.case_id: finding for finding in findings if _is_settled(finding)}
    owners = {finding.run_id for finding in settled.values()}
    at_work = set(Run.objects.filter(pk__in=owners, status__in=Run.ACTIVE).values_list("pk"))
    origin, by_change = Origin.of(run), defaultdict(list)
    awaiting = run.sightings.filter(case__in=settled, finding=None).select_related("case")
    for sighting in awaiting.defer("case__landmark"):
        finding = settled[sighting.case_id]
        is_in_place = (sighting.path, sighting.line) == (finding.path, finding.line)
        is_last_word = LastClaim.of(sighting.case) == LastClaim.made_by(finding, origin)
        if is_in_place and is_last_word and (finding.run_id,) not in at_work:
            by_change[change_of(run, sighting)].append(finding)
    for change, shared in by_change.items():
        its_finding = Finding.objects.filter(case=OuterRef("case"), pk__in=[f.pk for f in shared])
        run.sightings.filter(case__in=[finding.case_id for finding in shared]).update(
            finding=Subquery(its_finding.values("pk")[:1]), is_shared=True, change=change
        )
    return {finding.pk for shared in by_change.values() for finding in shared}


def shared_records(run: Run) -> dict[str, list[Record]]:
    """By path, the copies that the engine would store if it had more to say of that file."""
    by_path: dict[str, list[Record]] = defaultdict(list)
    for copy in _copies(run.pk, run.sightings.filter(is_shared=True).values("finding")).values():
        finding = copy[0]
        assert isinstance(finding, records.Finding)
        by_path[finding.path] += copy
    return by_path


def hand_over(findings: QuerySet[Finding]) -> None:
    """Let go of these: the first run that shares one gets a copy, which the others then share."""
    sharers = Sighting.objects.filter(is_shared=True, finding__in=findings.values("pk"))
    # A deleted run's last word on a case may rest on one of them too.
    followers = sharers | Sighting.objects.filter(run=None)
    turns = TurnTaking()
    while first := sharers.select_related("run__source").order_by("run_id").first():
        heir = first.run
        assert heir
        theirs = sharers.filter(run=heir)
        for batch in in_batches(list(theirs.values_list("finding", flat=True))):
            with turns.atomic():
                heir.source.lock()
                _copy_for(heir, theirs.filter(finding__in=batch), followers)


@transaction.atomic
def take_alone(run: Run, finding: Finding) -> Finding:
    """This finding of the run, as a row that the run may change."""
    run.source.lock()
    sighting = run.sightings.filter(finding=finding)
    if finding.run_id != run.pk:
        _copy_for(run, sighting, sighting)
        return run.own_findings.get(key=finding.key)
    hand_over(run.own_findings.filter(pk=finding.pk))
    return finding


def _is_settled(finding: Finding) -> bool:
    is_owed_a_verdict = finding.panel and finding.verification == records.Verification.UNVERIFIED
    return not (is_owed_a_verdict or finding.recheck)


def _copy_for(run: Run, its_own: QuerySet[Sighting], to_move: QuerySet[Sighting]) -> None:
    """Copy the findings of `its_own` sightings, and point those `to_move` at the copies."""
    cases = dict(its_own.values_list("finding", "case"))
    copies = _copies(run.pk, list(cases))
    rows: dict[type[Record], list[Model]] = defaultdict(list)
    for original, (finding, *said) in copies.items():
        rows[type(finding)].append(
            Finding(run=run, case_id=cases[original], **finding.model_dump())
        )
        for record in said:
            rows[type(record)].append(TABLES[type(record)](run=run, **record.model_dump()))
    for kind, table in TABLES.items():
        table.objects.bulk_create(rows[kind], ignore_conflicts=True)
    moved = list(to_move.filter(finding__in=list(cases)))
    for sighting in moved:
        assert sighting.finding_id
        sighting.finding_id = copies[sighting.finding_id][0].id
        sighting.is_shared = sighting.run_id not in (run.pk, None)
    Sighting.objects.bulk_update(moved, ["finding", "is_shared"], batch_size=100)


def _copies(run_id: int, findings: Iterable[Any]) -> dict[UUID, list[Record]]:
    """By original: its copy for this run, then the copies of its results and its votes.

    The ids are derived, so a running engine and a hand-over make the same rows and not two sets.
    """
    copies: dict[UUID, list[Record]] = {}
    for row in Finding.objects.filter(pk__in=findings).values(*records.Finding.model_fields):
        own = {"id": uuid5(UUID(int=run_id), row["key"]), "carried": True}
        copies[row["id"]] = [records.Finding.model_validate(row | own)]
    for kind in (records.Result, records.Verdict):
        for row in TABLES[kind].objects.filter(finding__in=findings).values(*kind.model_fields):
            copy = copies[row["finding_id"]]
            own = {"id": uuid5(copy[0].id, str(len(copy))), "finding_id": copy[0].id}
            copy.append(kind.model_validate(row | own | {"agent_id": None}))
    return copies

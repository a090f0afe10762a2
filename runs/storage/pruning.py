"""Drops old runs' transcripts and snapshots, in short transactions.

Any number of processes may prune at once, and each finishes what another left half done.
"""

import json
import logging
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import DatabaseError
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils import timezone

from runs.cases.concealing import conceal_earlier_cases
from runs.execution.events import announce
from runs.models import Blob, Delivery, File, Run, Scope, SiteSettings, Snapshot, Source
from runs.reporting.receipt import sent
from runs.sources.batches import TurnTaking, in_batches
from runs.sources.snapshots import free_blobs
from runs.storage import disk
from runs.storage.choosing import choose, finished
from runs.storage.needed_files import NeededFiles
from runs.storage.transcripts import drop_transcripts, total_length, transcript_bytes
from runs.watching.publishing import asking

logger = logging.getLogger(__name__)

# A delivery's key is what stops a month's warning of a cap from being sent twice.
DELIVERIES_KEPT_FOR = timedelta(days=35)
# A snapshot's row for one file, with its two indexes.
FILE_ROW_BYTES = 220


@dataclass
class Pruned:
    """What went, or in a dry run what would."""

    runs: dict[Source, list[int]] = field(default_factory=dict)
    staying: Counter[str] = field(default_factory=Counter)
    snapshots: int = 0
    files: int = 0
    deliveries: int = 0
    # Only a dry run estimates this.
    size: int = 0
    # The sources that could not be pruned, each with the cause.
    failures: dict[Source, str] = field(default_factory=dict)


def apply_retention() -> None:
    """A worker's chore. It does nothing until an admin has set the days."""
    if (days := SiteSettings.load().retention_days) is None:
        return
    pruned = prune(days)
    for source, cause in pruned.failures.items():
        logger.warning("Cannot prune source %s: %s", source.pk, cause)
    disk.give_back(may_take_long=False)


def prune(days: int) -> Pruned:
    before, pruned = timezone.now() - timedelta(days), Pruned()
    turns = TurnTaking()
    for source in Source.objects.order_by("pk"):
        try:
            _prune_source(source, before, pruned, turns)
        except DatabaseError:
            raise
        except Exception as error:
            # One source must not keep the others' runs for ever.
            pruned.failures[source] = repr(error)
    free_blobs()
    for batch in in_batches(list(_old_deliveries(before).values_list("pk", flat=True))):
        with turns.atomic():
            pruned.deliveries += Delivery.objects.filter(pk__in=batch).delete()[0]
    return pruned


def preview(days: int) -> Pruned:
    before, pruned = timezone.now() - timedelta(days), Pruned()
    uses: Counter[str] = Counter()
    for source in Source.objects.order_by("pk"):
        choice = choose(source, before)
        pruned.staying += choice.staying
        if choice.going:
            pruned.runs[source] = choice.going
        pruned.size += sum(map(transcript_bytes, choice.going))
        needed = NeededFiles(source, choice.going)
        for snapshot in _unheld(source, choice.going):
            files = _spare_files(snapshot, needed)
            uses.update(files.values())
            pruned.snapshots += 1
            pruned.files += len(files)
    for hashes in in_batches(list(uses)):
        counts = File.objects.filter(blob__in=hashes).values_list("blob").annotate(Count("pk"))
        freed = [hash for hash, count in counts if count == uses[hash]]
        pruned.size += total_length(Blob.objects.filter(hash__in=freed), "data")
    pruned.size += pruned.files * FILE_ROW_BYTES
    pruned.deliveries = _old_deliveries(before).count()
    return pruned


def _prune_source(source: Source, before: datetime, pruned: Pruned, turns: TurnTaking) -> None:
    choice = choose(source, before)
    pruned.staying += choice.staying
    if choice.going:
        # A run of 1.0.0 learns where its secrets are from its whole snapshot.
        conceal_earlier_cases(source)
    for pk in choice.going:
        if _mark(pk, before, turns):
            pruned.runs.setdefault(source, []).append(pk)
    for pk in list(source.runs.filter(is_being_pruned=True).values_list("pk", flat=True)):
        drop_transcripts(pk, turns)
        Run.objects.filter(pk=pk).update(is_being_pruned=False)
    if snapshots := list(_unheld(source, [])):
        needed = NeededFiles(source, [])
        for snapshot in snapshots:
            _thin(snapshot, needed, pruned, turns)


def _mark(pk: int, before: datetime, turns: TurnTaking) -> bool:
    """From here on the run cannot be resumed. False if it was resumed, deleted or pruned first."""
    still_old = finished().filter(pk=pk, pruned_at=None, status_since__lt=before)
    if not (run := still_old.select_related("scope").first()):
        return False
    receipt = json.dumps(sent(run), separators=(",", ":"))
    with turns.atomic():
        unchanged = still_old.filter(lease_epoch=run.lease_epoch)
        if not unchanged.update(pruned_at=timezone.now(), is_being_pruned=True):
            return False
        Scope.objects.filter(run=pk).update(frozen_receipt=receipt)
        announce(pk)
    return True


def _unheld(source: Source, going: list[int]) -> QuerySet[Snapshot]:
    """Those whose runs are all pruned."""
    runs = Run.objects.filter(snapshot=OuterRef("pk"))
    whole = runs.filter(pruned_at=None).exclude(pk__in=going)
    return source.snapshots.filter(Exists(runs), ~Exists(whole), is_pruned=False).order_by("pk")


def _thin(snapshot: Snapshot, needed: NeededFiles, pruned: Pruned, turns: TurnTaking) -> None:
    row = _unheld(snapshot.source, []).filter(pk=snapshot.pk)
    with turns.atomic():
        snapshot.source.lock()
        # With no digest, no new run takes it for its own.
        if not row.update(digest=""):
            return
    for batch in in_batches(list(_spare_files(snapshot, needed))):
        with turns.atomic():
            snapshot.source.lock()
            pruned.files += File.objects.filter(pk__in=batch).delete()[0]
    pruned.snapshots += row.update(is_pruned=True)


def _spare_files(snapshot: Snapshot, needed: NeededFiles) -> dict[int, str]:
    """Each one's blob, by its row."""
    paths, files = needed.of(snapshot), snapshot.files.values_list("pk", "path", "blob")
    return {pk: blob for pk, path, blob in files if path not in paths}


def _old_deliveries(before: datetime) -> QuerySet[Delivery]:
    """A case's page shows what became of a publication's."""
    done = Delivery.objects.filter(done_at__lt=min(before, timezone.now() - DELIVERIES_KEPT_FOR))
    return done.exclude(kind=asking.KIND)

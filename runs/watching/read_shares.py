"""Counts how much of each source's current code a model has read.

Counting opens a whole snapshot, so a worker does it when a source's runs change, and pages read
the stored figure.
"""

import logging
import sys
from collections.abc import Iterable

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet

from runs.engine.code.reading import TOO_LARGE, UNREADABLE
from runs.engine.code.scope import NEVER_SENT, choose_scope
from runs.engine.code.spans import Span, count_lines, intersect
from runs.engine.code.trimming import trim
from runs.engine.swarm.records import COVERED
from runs.models import File, Read, ReadShare, Run, Source
from runs.options import OFFLINE, RunOptions
from runs.sources.snapshots import load_workspace

logger = logging.getLogger(__name__)

DEFAULT_BRIEF = RunOptions().brief
WITHHELD = (NEVER_SENT, TOO_LARGE, UNREADABLE)


def stamps(sources: Iterable[Source]) -> dict[int, str]:
    """For each that has a snapshot, a text that changes when a run begins, stops or is deleted."""
    by_id = {source.pk: source for source in sources}
    runs = Run.objects.prepared().filter(source__in=by_id).order_by().values_list("source")
    return {
        pk: repr(
            (count, newest, str(changed), _saved(by_id[pk], "ref"), _saved(by_id[pk], "brief"))
        )
        for pk, count, newest, changed in runs.annotate(Count("pk"), Max("pk"), Max("status_since"))
    }


def recount_changed() -> None:
    sources = Source.objects.only("options").in_bulk()
    counted = dict(ReadShare.objects.values_list("source", "stamp"))
    for pk, stamp in stamps(sources.values()).items():
        if counted.get(pk) != stamp:
            try:
                # The stamp is older than the count, so a change in between is counted next time.
                _count(sources[pk], stamp).save()
            except Exception as error:
                # One source must not keep the others' figures stale.
                logger.warning("Cannot count the lines read of source %s: %s", pk, error)


def _count(source: Source, stamp: str) -> ReadShare:
    runs = source.runs.prepared().mainline()
    share = ReadShare(source=source, stamp=stamp, brief=_watched_brief(source, runs))
    if not (newest := newest_run(source)):
        return share
    wanted = _worth_reading(newest)
    share.seen_at, share.commit = newest.created_at, newest.commit
    share.lines_total = count_lines(wanted)
    read = still_read(newest, readers_of(source, share.brief))
    share.lines_read = count_lines(intersect(wanted, read))
    share.files_withheld = sum(why in WITHHELD for why in newest.scope.left_out.values())
    return share


def newest_run(source: Source) -> Run | None:
    """Any kind of run shows that lines have changed, even one that reads none of them."""
    # After later runs are deleted the newest may be pruned, and its few files are not the source.
    runs = source.runs.prepared().mainline().filter(snapshot__is_pruned=False)
    if source.options is not None:
        runs = runs.filter(frozen_options__ref=_saved(source, "ref") or "")
    return runs.select_related("snapshot").first()


def _saved(source: Source, option: str) -> str | None:
    return None if source.options is None else str(source.options.get(option, ""))


def _watched_brief(source: Source, runs: QuerySet[Run]) -> str:
    """Lines that were read for an onboarding guide were not searched for flaws."""
    if source.options is not None:
        return _saved(source, "brief") or DEFAULT_BRIEF
    names = list(runs.filter(kind=Run.Kind.SWARM).values_list("name", flat=True))
    return names[0] if names and DEFAULT_BRIEF not in names else DEFAULT_BRIEF


def _worth_reading(run: Run) -> list[Span]:
    """The default scope, however the run narrowed its own. A line too long to send stays in."""
    workspace = load_workspace(run.snapshot)
    return trim(choose_scope(workspace, {}), workspace, sys.maxsize, taken=()).scope.spans


def readers_of(source: Source, brief: str) -> QuerySet[Run]:
    return (
        source.runs.swarms()
        .prepared()
        .mainline()
        .filter(Q(name=brief) | Q(frozen_options__brief=brief))
        .exclude(frozen_options__provider=OFFLINE)
    )


def still_read(newest: Run, readers: QuerySet[Run]) -> list[Span]:
    """The lines that a model answered for, in files that are byte for byte as they were then."""
    now = File.objects.filter(snapshot=newest.snapshot_id, path=OuterRef("path"))
    unchanged = File.objects.filter(
        Exists(now.filter(blob=OuterRef("blob"))),
        snapshot=OuterRef("run__snapshot"),
        path=OuterRef("path"),
    )
    reads = Read.objects.filter(Exists(unchanged), run__in=readers, state__in=COVERED)
    return [Span(*row) for row in reads.order_by().values_list("path", "start", "end").distinct()]

"""The files of an old snapshot that something still rests on."""

from collections.abc import Collection, Iterator

from django.db.models import Exists, OuterRef, QuerySet

from runs.cases.history import spoken_of_later
from runs.engine.code.spans import Span, subtract
from runs.engine.code.surroundings import caller_paths
from runs.models import Case, Finding, Run, Snapshot, Source, Verdict
from runs.options import OFFLINE
from runs.sources.indexing import Indexing
from runs.sources.secrets import secrets_of
from runs.sources.snapshots import load_workspace
from runs.watching.read_shares import newest_run, readers_of, still_read


class NeededFiles:
    """For one source. `going` are the runs that count as pruned, though they may not be yet."""

    def __init__(self, source: Source, going: Collection[int]) -> None:
        self._source, self._going = source, going
        self._newest = newest_run(source)
        self._read_by_whole_runs: dict[str, list[Span]] = {}

    def of(self, snapshot: Snapshot) -> set[str]:
        paths: set[str] = set()
        places: set[tuple[str, int]] = set()
        for run in snapshot.runs.all():
            if run.options.url:
                # Its report lists these pages as its sources.
                return set(snapshot.files.values_list("path", flat=True))
            # Only a secret's place is stored, so masking reads its value from the file.
            paths.update(secret.path for secret in secrets_of(run))
            # A patch is made by comparing with these.
            paths.update(run.edits.values_list("path", flat=True))
            paths.update(self._read_only_by(run))
            own = _last_findings(run)
            paths.update(_evidence(own), _evidence(_last_shared(run)))
            votes = Verdict.objects.filter(finding__in=own, is_stale=False)
            paths.update(*votes.values_list("files", flat=True))
            live = votes.filter(finding__case__state__in=Case.LIVE)
            places.update(live.values_list("finding__path", "finding__line"))
        return paths | _callers(snapshot, places)

    def _read_only_by(self, run: Run) -> set[str]:
        """Today's lines that no whole run has read, and that the Overview counts as read."""
        if not self._newest:
            return set()
        readers = readers_of(self._source, run.name)
        if run.name not in self._read_by_whole_runs:
            whole = readers.filter(pruned_at=None).exclude(pk__in=self._going)
            self._read_by_whole_runs[run.name] = still_read(self._newest, whole)
        read = still_read(self._newest, readers.filter(pk=run.pk))
        return {span.path for span in subtract(read, self._read_by_whole_runs[run.name])}


def _last_findings(run: Run) -> QuerySet[Finding]:
    """Those that a case's page shows, and that a recheck starts from."""
    if run.options.diff:
        # A later head of its pull request is compared with every one.
        return run.own_findings.all()
    later = Run.objects.mainline().without_imports().filter(source=run.source_id, pk__gt=run.pk)
    if not run.is_offline:
        later = later.exclude(frozen_options__provider=OFFLINE)
    newer = Finding.objects.claimed().filter(
        case=OuterRef("case"), run__in=list(later.values_list("pk", flat=True))
    )
    return run.own_findings.exclude(Exists(newer))


def _last_shared(run: Run) -> QuerySet[Finding]:
    """A shared finding's code is shown from the last run that shares it."""
    last = run.sightings.filter(is_shared=True).exclude(case__in=spoken_of_later(run))
    return Finding.objects.filter(pk__in=last.values("finding"))


def _evidence(findings: QuerySet[Finding]) -> Iterator[str]:
    for path, trace in findings.values_list("path", "trace"):
        yield path
        yield from (step["file"] for step in trace)


def _callers(snapshot: Snapshot, places: set[tuple[str, int]]) -> set[str]:
    """A verdict is bought again unless its line's callers can be shown to be unchanged."""
    if not places:
        return set()
    indexing = Indexing(load_workspace(snapshot))
    index = indexing.build(indexing.parse(lambda: None))
    return {caller for path, line in places for caller in caller_paths(path, line, index)}

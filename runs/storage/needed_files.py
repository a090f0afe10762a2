"""The files of an old snapshot that something still rests on."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Any

from django.db.models import Max, QuerySet

from runs.engine.code.spans import Span, subtract
from runs.engine.code.surroundings import caller_paths
from runs.models import Case, Finding, Run, Sighting, Snapshot, Source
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
        judged: set[tuple[str, int]] = set()
        for run in snapshot.runs.all():
            if run.options.url:
                # Its report lists these pages as its sources.
                return set(snapshot.files.values_list("path", flat=True))
            # Only a secret's place is stored, so masking reads its value from the file.
            paths.update(secret.path for secret in secrets_of(run))
            # A patch is made by comparing with these.
            paths.update(run.edits.values_list("path", flat=True))
            paths.update(self._read_only_by(run), self._shared_evidence[run.pk])
            for finding in self._last_findings(run):
                paths.update(_evidence(finding.path, finding.trace))
                paths.update(*(vote.files for vote in finding.votes))
                if finding.votes and finding.case and finding.case.state in Case.LIVE:
                    judged.add((finding.path, finding.line))
        return paths | _callers(snapshot, judged)

    def _last_findings(self, run: Run) -> QuerySet[Finding]:
        """Those that a case's page shows, and that a recheck starts from."""
        findings = run.own_findings.select_related("case").prefetch_related("verdicts")
        if run.options.diff:
            # A later head of its pull request is compared with every one.
            return findings
        last = self._last_claims if run.is_offline else self._last_claims_of_models
        cases = run.own_findings.values_list("pk", "case")
        return findings.filter(pk__in=[pk for pk, case in cases if last.get(case, 0) <= run.pk])

    @cached_property
    def _last_claims(self) -> dict[int, int]:
        return _last_to_claim(self._source.runs.mainline().without_imports())

    @cached_property
    def _last_claims_of_models(self) -> dict[int, int]:
        runs = self._source.runs.mainline().without_imports()
        return _last_to_claim(runs.exclude(frozen_options__provider=OFFLINE))

    @cached_property
    def _shared_evidence(self) -> dict[int, set[str]]:
        """By run. A shared finding's code is shown from the last run that shares it."""
        seen = Sighting.objects.filter(run__in=self._source.runs.mainline()).exclude(change="")
        last = seen.values("case").annotate(last=Max("pk")).values("last")
        shared = Sighting.objects.filter(pk__in=last, is_shared=True, finding__isnull=False)
        paths = defaultdict(set)
        for run, path, trace in shared.values_list("run", "finding__path", "finding__trace"):
            paths[run].update(_evidence(path, trace))
        return paths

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


def _last_to_claim(runs: QuerySet[Run]) -> dict[int, int]:
    """By case, the last of these runs that has a finding of its own for it."""
    claims = Finding.objects.claimed().filter(run__in=runs, case__isnull=False).order_by()
    return dict(claims.values_list("case").annotate(Max("run")))


def _evidence(path: str, trace: list[dict[str, Any]]) -> list[str]:
    return [path, *(step["file"] for step in trace)]


def _callers(snapshot: Snapshot, places: set[tuple[str, int]]) -> set[str]:
    """A verdict is bought again unless its line's callers can be shown to be unchanged."""
    if not places:
        return set()
    indexing = Indexing(load_workspace(snapshot))
    index = indexing.build(indexing.parse(lambda: None))
    return {caller for path, line in places for caller in caller_paths(path, line, index)}

"""Files that must not leave the machine are kept out of a run's snapshot altogether."""

from collections.abc import Iterable
from dataclasses import replace

from runs.engine.code.includes import matcher
from runs.engine.code.scope import NEVER_SENT
from runs.engine.code.workspace import Workspace
from runs.models import Source
from runs.options import RunOptions
from runs.sources.ingest import LoadedSource


def barred(paths: Iterable[str], options: RunOptions, source: Source | None) -> set[str]:
    # Each list by itself, so that a run's "!" cannot undo its source's pattern.
    lists = (options.never_send, source.never_send.splitlines() if source else [])
    specs = [matcher(patterns, "never_send") for patterns in lists if patterns]
    return {path for path in paths if any(spec.match_file(path) for spec in specs)}


def withhold(loaded: LoadedSource, options: RunOptions, source: Source | None) -> LoadedSource:
    workspace, changes = loaded.workspace, loaded.changes
    if not (paths := barred(workspace.paths, options, source)):
        return loaded
    if changes:
        changes = replace(
            changes,
            lines=[span for span in changes.lines if span.path not in paths],
            before={path: old for path, old in changes.before.items() if path not in paths},
        )
    return replace(
        loaded,
        workspace=Workspace({p: workspace.data(p) for p in workspace.paths if p not in paths}),
        omitted=loaded.omitted | dict.fromkeys(paths, NEVER_SENT),
        changes=changes,
        whole=loaded,
    )

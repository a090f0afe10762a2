"""Chooses the part of a snapshot that a run must read."""

from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from runs.engine.code.file_kinds import EMPTY, PROSE_AND_DATA, kind_of
from runs.engine.code.folder_kinds import own_folders
from runs.engine.code.includes import matcher, named_by
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace

EXCLUDED = "excluded"
NOT_INCLUDED = "not included"
OVER_MAX_FILES = "over --max-files"
NEVER_SENT = "never sent"


class Scope(NamedTuple):
    spans: list[Span]
    left_out: dict[str, str]  # Every other file, and why.


def choose_scope(
    workspace: Workspace,
    omitted: Mapping[str, str],
    *,
    tests: bool = False,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    max_files: int | None = None,
    taken: Container[str] = (),
) -> Scope:
    """`taken` holds the kinds of file to read after all."""
    own = own_folders(workspace.paths, workspace.utf8)
    kinds = unwanted(workspace, own, tests, include, taken)
    wanted = {path: [workspace.whole(path)] for path in workspace.paths if path not in kinds}
    return narrow(wanted, {**omitted, **kinds}, include, exclude, max_files)


def unwanted(
    workspace: Workspace,
    own: Container[str],
    tests: bool,
    include: Iterable[str],
    taken: Container[str],
) -> dict[str, str]:
    """The kind of each file that is not worth reading, and that the user did not ask for."""
    kinds = {
        path: kind
        for path in workspace.paths
        if (kind := kind_of(path, workspace.utf8(path), tests, own))
    }
    named = named_by(include, kinds, workspace, own)
    for path in [path for path, kind in kinds.items() if kind in taken or path in named]:
        if workspace.utf8(path).strip():
            del kinds[path]
        else:
            kinds[path] = EMPTY
    return kinds


def narrow(
    wanted: Mapping[str, list[Span]],
    left_out: Mapping[str, str],
    include: Iterable[str],
    exclude: Iterable[str],
    max_files: int | None,
) -> Scope:
    """Applies the user's own limits to the lines worth reading."""
    included, excluded = matcher(include, "include"), matcher(exclude, "exclude")
    reasons = dict(left_out)
    kept = []
    for path in wanted:
        if excluded and excluded.match_file(path):
            reasons[path] = EXCLUDED
        elif included and not included.match_file(path):
            reasons[path] = NOT_INCLUDED
        else:
            kept.append(path)
    if max_files is not None:
        kept.sort(key=lambda path: (path.endswith(PROSE_AND_DATA), path))
        reasons.update(dict.fromkeys(kept[max_files:], OVER_MAX_FILES))
        del kept[max_files:]
    spans = sorted(span for path in kept for span in wanted[path])
    return Scope(spans, dict(sorted(reasons.items())))

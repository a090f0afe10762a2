"""Chooses the part of a snapshot that a run must read."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from runs.engine.code.file_kinds import PROSE_AND_DATA, kind_of
from runs.engine.code.listing import is_pattern
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace
from runs.errors import InputError

EXCLUDED = "excluded"
NOT_INCLUDED = "not included"
OVER_MAX_FILES = "over --max-files"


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
) -> Scope:
    wanted = {}
    left_out = dict(omitted)
    for path in workspace.paths:
        if kind := kind_of(path, workspace.utf8(path), tests):
            left_out[path] = kind
        else:
            wanted[path] = [workspace.whole(path)]
    return narrow(wanted, left_out, include, exclude, max_files)


def narrow(
    wanted: Mapping[str, list[Span]],
    left_out: Mapping[str, str],
    include: Iterable[str],
    exclude: Iterable[str],
    max_files: int | None,
) -> Scope:
    """Applies the user's own limits to the lines worth reading."""
    included, excluded = _patterns(include, "include"), _patterns(exclude, "exclude")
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


def _patterns(typed: Iterable[str], option: str) -> GitIgnoreSpec:
    patterns = []
    for pattern in filter(None, map(str.strip, typed)):
        if not is_pattern(pattern):
            raise InputError(
                f"--{option} {pattern!r} is not a gitignore pattern. Try one like src/ or *.py.",
                option,
            )
        # Shells complete a folder as ./src, which git would match with nothing.
        patterns.append(pattern[1:] if pattern.startswith("./") else pattern)
    return GitIgnoreSpec.from_lines(patterns)

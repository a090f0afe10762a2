"""Takes out of a scope the lines that no worker should, or could, be sent."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from runs.engine.code import notebooks
from runs.engine.code.scope import Scope
from runs.engine.code.spans import Span, by_path, intersect, subtract
from runs.engine.code.workspace import Workspace

TOO_LONG = "line too long"


class Trimmed(NamedTuple):
    scope: Scope
    # The lines taken out, by reason.
    lines: dict[str, list[Span]]


def trim(scope: Scope, workspace: Workspace, line_bytes: int, taken: Container[str]) -> Trimmed:
    """A file with no line left is left out."""
    spans, left_out = [], dict(scope.left_out)
    lines: dict[str, list[Span]] = {}
    for path, kept in by_path(scope.spans).items():
        for reason, unfit in _unfit(path, workspace, line_bytes, taken):
            if dropped := intersect(kept, unfit):
                lines.setdefault(reason, []).extend(dropped)
                if not (kept := subtract(kept, dropped)):
                    left_out[path] = reason
        spans += kept
    return Trimmed(Scope(spans, left_out), lines)


def _unfit(
    path: str, workspace: Workspace, line_bytes: int, taken: Container[str]
) -> Iterator[tuple[str, list[Span]]]:
    if notebooks.is_notebook(path):
        if notebooks.OUTPUTS not in taken:
            yield notebooks.OUTPUTS, notebooks.outputs(path, workspace.lines(path))
        yield notebooks.PICTURES, notebooks.pictures(path, workspace.lines(path))
    if len(utf8 := workspace.utf8(path)) > line_bytes:
        numbered = enumerate(utf8.split(b"\n"), 1)
        yield TOO_LONG, [Span(path, n, n) for n, line in numbered if len(line) > line_bytes]

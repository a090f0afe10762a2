"""A team's changes with placeholders for secrets. Its patch and archive have the real bytes."""

from typing import NamedTuple

from runs.engine.code.line_endings import restyle
from runs.engine.code.lines import UTF16_MARKS, normalise
from runs.engine.code.patches import file_patch
from runs.engine.code.secrets.view import Redacted
from runs.models import Run
from runs.reporting.team_outputs import load_edits, real_changes


class Change(NamedTuple):
    real_diff: bytes
    concealed_diff: bytes
    # In the whole file as it now is, not only in the lines of the diff.
    has_a_secret: bool


def changes_of(run: Run) -> dict[str, Change]:
    written, view = load_edits(run)
    changes = {}
    for path, (old, new) in real_changes(written, view).items():
        before = view.data(path) if path in view else None
        after = None if (data := written[path]) is None else _concealed(view, path, data)
        diffs = file_patch(path, old, new), file_patch(path, before, after)
        changes[path] = Change(*diffs, has_a_secret=after != new)
    return changes


def holds_a_secret(run: Run, output: str) -> bool:
    """Every other output is masked."""
    if output == "changes.patch":
        return any(c.real_diff != c.concealed_diff for c in changes_of(run).values())
    return output == "files.zip" and any(c.has_a_secret for c in changes_of(run).values())


def _concealed(view: Redacted, path: str, data: bytes) -> bytes:
    """An agent that was given the real values wrote them back."""
    text, by_place = normalise(data).decode(), {}
    if path in view:
        saved, shown = (
            utf8.decode().split("\n") for utf8 in (view.saved_utf8(path), view.utf8(path))
        )
        by_place = dict(zip(saved, shown, strict=True))
    everywhere = range(1, view.line_count(path) + 1 if path in view else 1)
    concealed = "\n".join(
        by_place.get(line) or view.conceal_about(line, path, everywhere)
        for line in text.split("\n")
    )
    if concealed == text:
        return data
    return concealed.encode("utf-16") if data.startswith(UTF16_MARKS) else restyle(data, concealed)

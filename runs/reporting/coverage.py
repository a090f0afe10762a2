"""What became of each file's lines in a run."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from runs.engine.code.spans import Span, by_path, intersect, merge, subtract
from runs.engine.swarm.records import ReadState
from runs.models import Run


@dataclass
class FileCoverage:
    path: str
    in_scope: list[Span] = field(default_factory=list)
    read: list[Span] = field(default_factory=list)
    # Read by an earlier run, as long ago as `carried_since`, and unchanged.
    carried: list[Span] = field(default_factory=list)
    carried_since: datetime | None = None
    unread: list[Span] = field(default_factory=list)
    # Why lines are unread, or why the file was left out.
    reason: str = ""

    @cached_property
    def lines_total(self) -> int:
        return sum(span.lines for span in self.in_scope)

    @property
    def lines_read(self) -> int:
        return self.lines_total - sum(span.lines for span in self.unread)

    @property
    def state(self) -> str:
        if not self.in_scope:
            return "left out"
        if self.unread:
            return "partly read" if self.lines_read else "unread"
        return "read" if self.read else "carried"


def file_coverage(run: Run, prefix: str = "") -> list[FileCoverage]:
    """Every file of the source whose path starts so, by path."""
    in_scope = by_path(span for span in run.scope.spans if span.path.startswith(prefix))
    files = {path: FileCoverage(path, spans) for path, spans in in_scope.items()}
    failures: dict[str, list[tuple[Span, str]]] = defaultdict(list)
    columns = ("path", "start", "end", "state", "read_at", "agent__note")
    reads = run.reads.filter(path__startswith=prefix)
    for path, start, end, state, read_at, note in reads.values_list(*columns):
        # SQLite's search takes no notice of case.
        if not path.startswith(prefix):
            continue
        file, span = files[path], Span(path, start, end)
        if state == ReadState.ANSWERED:
            file.read.append(span)
        elif state == ReadState.CARRIED:
            file.carried.append(span)
            file.carried_since = min(read_at, file.carried_since or read_at)
        else:
            failures[path].append((span, f"{state}: {note}"))

    # A file that is in scope and has a reason here is one that no worker could be given.
    reasons = {path: why for path, why in run.scope.left_out.items() if path.startswith(prefix)}
    for file in files.values():
        # Most files are read whole and once, and need no arithmetic.
        if file.read + file.carried == file.in_scope:
            continue
        file.read, file.carried = merge(file.read), merge(file.carried)
        file.unread = subtract(file.in_scope, file.read + file.carried)
        if file.unread:
            notes = [note for span, note in failures[file.path] if intersect([span], file.unread)]
            why = notes[-1] if notes else _why_never_answered(run)
            file.reason = reasons.get(file.path, why)
    left_out = [FileCoverage(path, reason=reasons[path]) for path in reasons.keys() - files.keys()]
    return sorted([*files.values(), *left_out], key=lambda file: file.path)


def _why_never_answered(run: Run) -> str:
    if run.is_active:
        return "not read yet"
    if run.status != Run.Status.INCOMPLETE:
        return f"the run was {run.status} first" if run.status != "failed" else "the run failed"
    return "beyond one agent's window (--solo)" if run.options.solo else "over --max-agents"

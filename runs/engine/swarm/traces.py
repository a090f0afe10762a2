"""A result's steps through the source. Each is anchored as its evidence is."""

from pydantic import BaseModel

from runs.engine.code.anchor import anchor, anchor_short
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace
from runs.engine.llm.decoding import as_objects
from runs.engine.llm.messages import Json
from runs.text import one_line

MAX_STEPS = 12
MAX_NOTE_CHARS = 300


class TraceStep(BaseModel):
    file: str
    line: int
    # The source's own text.
    evidence: str
    note: str = ""

    @property
    def span(self) -> Span:
        return Span(self.file, self.line, self.line + self.evidence.count("\n"))


def anchored(steps: object, workspace: Workspace) -> list[TraceStep]:
    """The steps whose quotes are in the source. One that is not is dropped, and nothing else."""
    given = as_objects(steps)
    # Too long a trace keeps its last step, where it all leads.
    kept = given[:-1][: MAX_STEPS - 1] + given[-1:]
    found = (_anchored(step, workspace) for step in kept)
    return [step for step in found if step]


def _anchored(step: Json, workspace: Workspace) -> TraceStep | None:
    path, quote = workspace.resolve(str(step.get("file"))), str(step.get("evidence") or "")
    line = step["line"] if isinstance(step.get("line"), int) else None
    place = path and (
        anchor(workspace, path, quote, line) or anchor_short(workspace, path, quote, line)
    )
    if not place:
        return None
    text = "\n".join(workspace.lines(place.path)[place.start - 1 : place.end])
    note = one_line(str(step.get("note") or ""))[:MAX_NOTE_CHARS]
    return TraceStep(file=place.path, line=place.start, evidence=text.strip()[:2000], note=note)

"""What a swarm reads and finds, in the form that is stored."""

from datetime import datetime
from enum import StrEnum
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field

from runs.engine.agent.records import Record, now
from runs.engine.catalog.briefs import ResultShape, severity_in
from runs.engine.code.spans import Span
from runs.engine.code.workspace import Workspace
from runs.engine.llm.messages import Json
from runs.engine.swarm.traces import TraceStep, anchored
from runs.text import one_line


class ReadState(StrEnum):
    ANSWERED = "answered"
    # Answered for in an earlier run, and unchanged since.
    CARRIED = "carried"
    FAILED = "failed"
    REFUSED = "refused"


COVERED = (ReadState.ANSWERED, ReadState.CARRIED)


class Read(Record):
    """Lines in scope that a finished worker was sent, and what came of it."""

    indexed = ("path",)

    agent_id: UUID | None
    pass_number: int = 1
    path: str
    start: int
    end: int
    state: ReadState
    read_at: datetime = Field(default_factory=now)

    @property
    def span(self) -> Span:
        return Span(self.path, self.start, self.end)


class Result(Record):
    """What one worker said. It belongs to a finding, or else `rejection` says why not."""

    indexed = ("finding_id", "agent_id")

    agent_id: UUID | None
    finding_id: UUID | None = None
    finder: str
    pass_number: int = 1
    payload: Json
    rejection: str = ""


class Verification(StrEnum):
    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    UNVERIFIED = "unverified"


class Resolution(StrEnum):
    """Why an earlier run's claim is not among this run's findings."""

    FIXED = "fixed"
    # Its line has changed or gone, and no verdict says whether it still holds.
    CHANGED = "changed"
    # Its line stands, under a brief that asks for no proof.
    NOT_SEEN = "not_seen_again"
    # A worker reported it at its new place.
    MERGED = "merged"


class Recheck(BaseModel):
    """An earlier run's claim that no worker reported again."""

    case: int
    claim: Json
    old_code: str
    # Whether the claimed line is still there, and whether its file is as it was.
    line_stands: bool = False
    file_stands: bool = False
    # Where to look for it now. The finding has a line only if that one is much like the old.
    near: list[Span] = []


def group_key(cause: object) -> str:
    return one_line(str(cause)).rstrip(".").lower()[:200]


class Finding(Record):
    """The results that name one line and kind. Without anchoring, `path` is empty."""

    # A recheck's path may change, so it is not to be looked up by that.
    indexed = ("key", "path")

    key: str
    title: str
    kind: str = ""
    path: str = ""
    line: int = 0
    # The source's own lines around `line` that the evidence covers, from `quote_start` on.
    quote: str = ""
    quote_start: int = 0
    # The gravest result, as its finder gave it. `revision` grows when a graver one replaces it.
    payload: Json
    revision: int = 0
    # Those that govern: the verifiers' once confirmed, the finder's until then.
    severity: str = ""
    tier: str = ""
    trace: list[TraceStep] = []
    # Findings with the same text here share a cause.
    group: str = ""
    verification: Verification = Verification.UNVERIFIED
    # How many verifiers decide it; 0 when none was asked for.
    panel: int = 0
    # Unverified because its verifiers answered that they could not tell.
    is_undecided: bool = False
    carried: bool = False
    recheck: Recheck | None = None
    resolution: Resolution | Literal[""] = ""

    @property
    def stands(self) -> bool:
        return not self.resolution and self.verification != Verification.REFUTED

    @property
    def quote_end(self) -> int:
        return self.quote_start + self.quote.count("\n")

    def move_to(self, place: Span, line: int, workspace: Workspace) -> None:
        """Within a longer quote, whoever gave it knows best which line it means."""
        self.path, self.quote_start, end = place
        self.quote = "\n".join(workspace.lines(self.path)[self.quote_start - 1 : end])
        self.line = line if self.quote_start <= line <= end else self.quote_start
        self.payload = {**self.payload, "file": self.path, "line": self.line}
        if self.recheck:
            self.payload["evidence"] = self.quote.strip()

    def take_from_claim(self, shape: ResultShape, workspace: Workspace) -> None:
        """Set what a verifier may correct to what the finder said."""
        self.severity = severity_in(self.payload)
        self.tier = str(self.payload.get(shape.tier, ""))
        self.group = group_key(self.payload.get(shape.group, ""))
        self.trace = anchored(self.payload.get(shape.trace), workspace)

    def resolved(self) -> Resolution | Literal[""]:
        """What its verification means for an earlier run's claim."""
        if not self.recheck or self.verification == Verification.CONFIRMED:
            return ""
        if self.verification == Verification.REFUTED:
            # With its file as it was, nothing was fixed: the claim was wrong.
            return "" if self.recheck.file_stands else Resolution.FIXED
        return "" if self.recheck.line_stands else Resolution.CHANGED


class Verdict(Record):
    indexed = ("finding_id",)

    finding_id: UUID
    agent_id: UUID | None
    is_real: bool
    confidence: float
    severity: str = ""
    # Empty where it leaves the finder's.
    tier: str = ""
    trace: list[TraceStep] = []
    reasoning: str
    # Every file that the verifier saw: the verdict holds only while these are unchanged.
    files: list[str] = []
    # False when it could not tell, which is neither a yes nor a no.
    is_decided: bool = True
    # It judged a claim that a graver one has since replaced.
    is_stale: bool = False

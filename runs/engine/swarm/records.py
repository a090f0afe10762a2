"""What a swarm reads and finds, in the form that is stored."""

from datetime import datetime
from enum import StrEnum
from uuid import UUID

from pydantic import Field

from runs.engine.agent.records import Record, now
from runs.engine.code.spans import Span
from runs.engine.llm.messages import Json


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


class Finding(Record):
    """The results that name one line and kind. Without anchoring, `path` is empty."""

    indexed = ("key",)

    key: str
    title: str
    kind: str = ""
    path: str = ""
    line: int = 0
    # The source's own lines around `line` that the evidence covers, from `quote_start` on.
    quote: str = ""
    quote_start: int = 0
    # The first result, as its finder gave it.
    payload: Json
    # The one that governs: the verifiers' once confirmed, the finder's until then.
    severity: str = ""
    verification: Verification = Verification.UNVERIFIED
    # How many verifiers decide it; 0 when none was asked for.
    panel: int = 0
    carried: bool = False


class Verdict(Record):
    indexed = ("finding_id",)

    finding_id: UUID
    agent_id: UUID | None
    is_real: bool
    confidence: float
    severity: str = ""
    reasoning: str
    # Every file that the verifier saw: the verdict holds only while these are unchanged.
    files: list[str] = []

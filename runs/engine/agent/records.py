"""What the engine decides and learns, in the form that is stored. Each has a table of its name."""

from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum
from typing import ClassVar
from uuid import UUID, uuid4

from pydantic import BaseModel, Field

from runs.engine.code.spans import Span
from runs.engine.llm.messages import Message, Reply


def now() -> datetime:
    return datetime.now(UTC)


class Record(BaseModel):
    # The fields that `Ledger.find` looks up by. They never change.
    indexed: ClassVar[tuple[str, ...]] = ()

    id: UUID = Field(default_factory=uuid4)
    # Its place among the run's records, given by the ledger.
    number: int = 0


class Spec(BaseModel):
    """All that an agent is sent, frozen before its first call. Source is kept as spans."""

    # A key of the run's model configurations.
    model: str
    instructions: str
    persona: str = ""
    # Earlier turns of the same conversation.
    history: list[Message] = []
    task: str
    # Said before the source, so that a long slice is read with its purpose in mind.
    preface: str = ""
    spans: list[Span] = []
    # Shown after the slice to help with it. They do not count as read.
    references: list[Span] = []
    # Lines that the task itself quotes, whole or in part. None if nobody looked for them.
    quoted: list[Span] | None = None
    # The address that each call of an outside tool went to, by the call's id. Added as it works.
    services: dict[str, str] = {}
    tools: list[str] = []
    # The tool whose call ends the agent. With none, it ends on a plain answer.
    finisher: str = ""
    max_rounds: int = 1


class AgentState(StrEnum):
    OPEN = "open"
    DONE = "done"
    FAILED = "failed"
    REFUSED = "refused"
    SUPERSEDED = "superseded"


class Agent(Record):
    indexed = ("key", "role", "tool_call_id", "finding_id")

    # Says which decision made it, so that a resumed run does not make it again.
    key: str
    role: str
    name: str
    spec: Spec
    parent_id: UUID | None = None
    supersedes_id: UUID | None = None
    tool_call_id: UUID | None = None
    finding_id: UUID | None = None
    wave: int = 0
    pass_number: int = 1
    # How often a person had asked the run to retry what failed, when this agent was made.
    retry: int = 0
    sweep: bool = False
    state: AgentState = AgentState.OPEN
    answer: str = ""
    # Why it did not end well.
    note: str = ""
    leads: dict[str, str] = {}
    # What a remote agent says it used. No cap of ours holds it, so it is never added to our own.
    reported_usage: dict[str, int | float] = {}
    # A remote agent's edits to its own folder, and the number of its run there.
    remote_patch: str = ""
    remote_run: int | None = None
    created_at: datetime = Field(default_factory=now)
    finished_at: datetime | None = None

    @property
    def is_open(self) -> bool:
        return self.state == AgentState.OPEN

    @property
    def is_done(self) -> bool:
        return self.state == AgentState.DONE


class CallState(StrEnum):
    SENT = "sent"
    ANSWERED = "answered"
    FAILED = "failed"
    # Its process ended before the reply came.
    LOST = "lost"


class Call(Record):
    """One attempt at one turn. Its reservation stands until the provider says what it used."""

    indexed = ("agent_id",)

    agent_id: UUID
    turn: int
    attempt: int
    model: str
    # What the harness said to the agent just before this turn.
    remark: str = ""
    state: CallState = CallState.SENT
    reserved_tokens: int = 0
    reserved_cost: Decimal = Decimal(0)
    # 0 if release 1.0.0 sent it.
    output_limit: int = 0
    remote_id: str = ""
    reply: Reply | None = None
    error: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    # None when the model has no known price.
    cost: Decimal | None = None
    started_at: datetime = Field(default_factory=now)
    finished_at: datetime | None = None


class ToolState(StrEnum):
    PENDING = "pending"
    # For a person.
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"


class ToolCall(Record):
    indexed = ("agent_id",)

    agent_id: UUID
    turn: int
    name: str
    arguments: str
    state: ToolState = ToolState.PENDING
    result: str = ""
    # The source lines that the result shows.
    spans: list[Span] = []
    started_at: datetime = Field(default_factory=now)
    finished_at: datetime | None = None


class Progress(Record):
    """The run's own part: one to a run."""

    stage: str = ""
    lines_read: int = 0
    notices: list[str] = []
    # What an orchestrator learned of the source, for every agent after it.
    system_notes: str = ""
    # By model: the context window that an overflow revealed, and the fields that it refused.
    windows: dict[str, int] = {}
    adjustments: dict[str, dict[str, str | None]] = {}
    # The models whose output limit was raised, and by model the highest that its provider takes.
    raised_outputs: list[str] = []
    output_maxima: dict[str, int] = {}

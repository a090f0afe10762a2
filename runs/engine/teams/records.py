"""What a team changes and asks, in the form that is stored."""

from datetime import datetime
from uuid import UUID

from pydantic import Field

from runs.engine.agent.records import Record, now


class Edit(Record):
    """A file's whole new content. It commits with the result of the tool call that made it."""

    agent_id: UUID
    path: str
    # None when the file was deleted.
    data: bytes | None


class Question(Record):
    """For a person. The engine writes it once; the answer is written from outside."""

    indexed = ("tool_call_id",)

    agent_id: UUID
    tool_call_id: UUID
    # The tool that waits for approval, if it is not a plain question.
    tool: str = ""
    text: str
    asked_at: datetime = Field(default_factory=now)
    is_answered: bool = False
    is_approved: bool = False
    answer: str = ""

"""The one vocabulary for talking to a model, whichever wire format carries it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pydantic import BaseModel

from runs.engine.code.spans import Span

Json = dict[str, Any]
ToolChoice = Literal["auto", "required", "none"]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json


class ToolUse(BaseModel):
    """A model's request to use a tool. `arguments` is the text it wrote, which may not be JSON."""

    id: str
    name: str
    arguments: str


class Message(BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    reasoning: str = ""
    tool_uses: list[ToolUse] = []
    # Its text tries to call a tool, and could not be read as a call. It is then no answer.
    garbled_call: bool = False
    # On a tool message: the ToolUse that it answers.
    tool_use_id: str = ""
    # On an assistant message: what the provider wants back on later turns. For its adapter only.
    replay: list[Json] = []


class Usage(BaseModel):
    """Cached tokens are part of the input, and reasoning tokens part of the output."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    # The part of the uncached input that the provider put in its cache, for a surcharge.
    cache_write_tokens: int = 0


class Reply(BaseModel):
    message: Message
    # None when the provider reported none.
    usage: Usage | None = None
    cut_off: bool = False
    service_tier: str = ""
    streamed: bool = False


@dataclass(frozen=True)
class Delta:
    """A piece of a reply, as it arrives. A tool call's arguments count as writing."""

    kind: Literal["thinking", "writing"]
    text: str


@dataclass(frozen=True)
class Pending:
    """A background request that the provider has accepted and not yet answered."""

    remote_id: str


@dataclass(frozen=True)
class ModelRequest:
    model: str
    messages: Sequence[Message]
    max_output_tokens: int
    tools: Sequence[ToolSpec] = ()
    tool_choice: ToolChoice = "auto"
    temperature: float | None = None
    reasoning_effort: str | None = None
    service_tier: str | None = None
    background: bool = False
    cache_key: str = ""
    # The source lines that the opening message shows, for a client that is not a model.
    spans: Sequence[Span] = ()
    # Wire fields that this model refused: each maps to its new name, or to None to be left out.
    adjustments: Mapping[str, str | None] = field(default_factory=dict)
    on_delta: Callable[[Delta], None] = lambda delta: None

    @property
    def may_stream(self) -> bool:
        return "stream" not in self.adjustments

    @property
    def stated_tool_choice(self) -> ToolChoice | None:
        """Servers refuse a choice with no tools, and the default needs no saying."""
        return self.tool_choice if self.tools and self.tool_choice != "auto" else None


class Client(Protocol):
    """One attempt at a time against a provider. A failure is a `ModelError`."""

    async def send(self, request: ModelRequest) -> Reply | Pending: ...

    async def poll(self, request: ModelRequest, remote_id: str) -> Reply | Pending: ...

    async def cancel(self, remote_id: str) -> None:
        """Stop a background request, where the provider can. Never raises."""

    async def aclose(self) -> None: ...

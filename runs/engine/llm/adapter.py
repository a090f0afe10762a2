"""What a wire format has to supply. `apis.py` lists the formats."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from decimal import Decimal
from typing import ClassVar

from runs.engine.llm import error_parsing
from runs.engine.llm.error_parsing import ParsedError
from runs.engine.llm.messages import Delta, Json, ModelRequest, Pending, Reply
from runs.engine.llm.presets import Preset


class Assembler(ABC):
    """Builds, from a stream's events, the body that the same reply would have had unstreamed."""

    # Nothing more is to come.
    is_finished = False

    @abstractmethod
    def add(self, event: Json) -> Iterator[Delta]:
        """Take in one event, and give what the model wrote in it."""

    @abstractmethod
    def body(self) -> Json | None:
        """None if the stream has stopped short."""


class Adapter(ABC):
    label: ClassVar[str]
    path: ClassVar[str]
    models_path: ClassVar[str] = "/models"
    assembler: ClassVar[type[Assembler]]
    # Where requests write to a cache: what that costs, as a multiple of the price of input.
    cache_write_factor: ClassVar[Decimal | None] = None

    def __init__(self, preset: Preset) -> None:
        self.preset = preset

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def write(self, request: ModelRequest) -> Json:
        """The request's body. A field that is None is not sent."""

    @abstractmethod
    def read(self, body: Json, request: ModelRequest) -> Reply | Pending | None:
        """The reply in `body`, or None if it is in some other format. Raises a ParsedError."""

    def read_error(self, text: str, status: int) -> ParsedError:
        return error_parsing.from_text(text, status)

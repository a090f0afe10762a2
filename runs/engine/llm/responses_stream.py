"""A streamed Responses reply, whose last event holds all of it."""

from collections.abc import Iterator

from runs.engine.llm.adapter import Assembler
from runs.engine.llm.decoding import as_object, as_text
from runs.engine.llm.messages import Delta, Json

ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class ResponsesAssembler(Assembler):
    def __init__(self) -> None:
        self._items: list[object] = []
        self._body: Json | None = None

    def add(self, event: Json) -> Iterator[Delta]:
        kind = as_text(event.get("type"))
        if kind.endswith(".delta"):
            text = as_text(event.get("delta"))
            yield Delta("thinking" if "reasoning" in kind else "writing", text)
        elif kind == "response.output_item.done":
            self._items.append(event.get("item"))
        elif kind in ENDINGS:
            response = as_object(event.get("response"))
            # Some servers do not repeat the items that they have sent.
            output = response.get("output") or self._items
            self._body = {"status": kind.removeprefix("response."), **response, "output": output}
        elif kind == "error" or event.get("error"):
            self._body = {"error": event.get("error") or event}
        self.is_finished = self._body is not None

    def body(self) -> Json | None:
        return self._body

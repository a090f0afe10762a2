"""A streamed Messages reply: blocks are opened by index, and then filled."""

from collections import defaultdict
from collections.abc import Iterator

from runs.engine.llm.adapter import Assembler
from runs.engine.llm.decoding import as_count, as_object, as_text, present
from runs.engine.llm.messages import Delta, Json

# Each field of a delta, and the field of its block that it adds to.
FILLS = {"text": "text", "thinking": "thinking", "signature": "signature", "partial_json": "input"}


class MessagesAssembler(Assembler):
    def __init__(self) -> None:
        self._body: Json = {}
        self._usage: Json = {}
        self._blocks: dict[int | None, Json] = {}
        self._pieces: defaultdict[tuple[int | None, str], list[str]] = defaultdict(list)

    def add(self, event: Json) -> Iterator[Delta]:
        kind, index = event.get("type"), as_count(event.get("index"))
        delta = as_object(event.get("delta"))
        if kind == "message_start":
            usage = as_object(as_object(event.get("message")).get("usage"))
            # Its count of output is only that of the first token.
            self._usage = usage | {"output_tokens": None}
        elif kind == "content_block_start":
            self._blocks[index] = as_object(event.get("content_block"))
        elif kind == "content_block_delta" and index in self._blocks:
            for name in present(delta, *FILLS):
                self._pieces[index, FILLS[name]].append(text := as_text(delta[name]))
                if name != "signature":
                    yield Delta("thinking" if name == "thinking" else "writing", text)
        elif kind == "message_delta":
            self._body |= delta
            totals = as_object(event.get("usage"))
            self._usage |= present(totals, *totals) | {"output_tokens": totals.get("output_tokens")}
        elif kind == "error":
            self._body = {"error": event.get("error") or event}
        self.is_finished = kind in ("message_stop", "error")

    def body(self) -> Json | None:
        if "error" in self._body:
            return self._body
        if not self._body.get("stop_reason"):
            return None
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, name), pieces in self._pieces.items():
            blocks[index][name] = as_text(blocks[index].get(name)) + "".join(pieces)
        return self._body | {"content": list(blocks.values()), "usage": self._usage}

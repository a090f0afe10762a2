"""A streamed Chat Completions reply: each chunk adds to one message."""

from collections import defaultdict
from collections.abc import Iterator

from runs.engine.llm.adapter import Assembler
from runs.engine.llm.decoding import as_count, as_object, as_objects, as_text, parse, present
from runs.engine.llm.messages import Delta, Json
from runs.engine.llm.thinking import split_parts

THINKING_FIELDS = ("reasoning_content", "reasoning")
TEXT_FIELDS = (*THINKING_FIELDS, "content", "refusal")


class ChatAssembler(Assembler):
    def __init__(self) -> None:
        self._body: Json = {}
        self._choice: Json = {}
        self._message: Json = {}
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._thinking_parts: list[str] = []
        self._calls: list[Json] = []
        self._call_at: dict[int | None, Json] = {}
        self._is_totalled = False

    def add(self, event: Json) -> Iterator[Delta]:
        self._body |= present(event, "usage", "service_tier", "error")
        self.is_finished = "error" in self._body
        # Some servers give no reason for finishing. A last chunk of usage alone shows the end too.
        self._is_totalled = bool(event.get("usage")) and not event.get("choices")
        for choice in as_objects(event.get("choices"))[:1]:
            # Moonshot reports usage on the choice.
            self._body |= present(choice, "usage")
            self._choice |= present(choice, "finish_reason", "error")
            yield from self._add_delta(as_object(choice.get("delta")))

    def body(self) -> Json | None:
        has_ended = self._choice or (self._is_totalled and (self._texts or self._calls))
        if not (has_ended or "error" in self._body):
            return None
        message = self._message | {name: "".join(texts) for name, texts in self._texts.items()}
        if thought := "".join(self._thinking_parts):
            said = {"type": "text", "text": message.get("content")}
            message["content"] = [{"type": "thinking", "thinking": thought}, said]
        message["tool_calls"] = self._calls
        return self._body | {"choices": [self._choice | {"message": message}]}

    def _add_delta(self, delta: Json) -> Iterator[Delta]:
        for name, value in delta.items():
            if name in TEXT_FIELDS and isinstance(value, str):
                self._texts[name].append(value)
            elif name == "content" and value:
                text, thoughts = split_parts(value)
                self._texts[name].append(text)
                self._thinking_parts += thoughts
                yield Delta("thinking", "".join(thoughts))
                yield Delta("writing", text)
            elif name == "tool_calls":
                yield from map(self._add_to_call, as_objects(value))
            elif name == "reasoning_details":
                for detail in as_objects(value):
                    _add_detail(self._message.setdefault(name, []), detail)
            elif value is not None:
                self._message[name] = value
        # Some servers send the same thinking under both names.
        yield Delta("thinking", as_text(delta.get("reasoning_content") or delta.get("reasoning")))
        if isinstance(content := delta.get("content"), str):
            yield Delta("writing", content)

    def _add_to_call(self, piece: Json) -> Delta:
        index, function = as_count(piece.get("index")), as_object(piece.get("function"))
        call = self._call_at.get(index)
        # Gemini gives every call the same index, or none, and sends each whole.
        if call is None or (function.get("name") and _is_another(call, piece)):
            call = self._call_at[index] = {"function": {"arguments": ""}}
            self._calls.append(call)
        call |= present(piece, *piece.keys() - {"function"})
        whole, arguments = call["function"], function.get("arguments")
        whole |= present(function, "name")
        if isinstance(arguments, str):
            whole["arguments"] = as_text(whole["arguments"]) + arguments
        elif arguments is not None:
            whole["arguments"] = arguments
        return Delta("writing", as_text(arguments))


def _is_another(call: Json, piece: Json) -> bool:
    if piece.get("id") and call.get("id"):
        return bool(piece["id"] != call["id"])
    return "name" in call["function"] and parse(as_text(call["function"]["arguments"])) is not None


def _add_detail(details: list[Json], piece: Json) -> None:
    """OpenRouter splits a signed block of reasoning into pieces, and wants it back whole."""
    last = details[-1] if details else {}
    goes_on = all(last.get(name) == piece.get(name) for name in ("type", "index"))
    if not (last and goes_on) or piece.get("data") or last.get("signature"):
        details.append(piece)
        return
    joined = {
        name: as_text(last.get(name)) + as_text(piece.get(name)) for name in ("text", "summary")
    }
    last |= present(piece, *piece) | present(joined, *joined)

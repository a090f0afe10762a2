"""The Responses wire format, used without state: each request carries its whole history."""

from runs.engine.llm import error_parsing
from runs.engine.llm.adapter import Adapter
from runs.engine.llm.decoding import as_object, as_objects, as_text, present, read_usage
from runs.engine.llm.messages import Json, Message, ModelRequest, Pending, Reply, ToolUse
from runs.engine.llm.responses_stream import ResponsesAssembler
from runs.engine.llm.thinking import split_thinking
from runs.engine.llm.tool_uses import EMPTY_TURN, CallReader, replayed


class ResponsesAdapter(Adapter):
    label = "Responses"
    path = "/responses"
    assembler = ResponsesAssembler

    def write(self, request: ModelRequest) -> Json:
        # Left out, `strict` is on, and the model fills in every optional argument.
        tools = [{"type": "function", **vars(tool), "strict": False} for tool in request.tools]
        background = request.background and "background" not in request.adjustments
        return {
            "model": request.model,
            "input": [item for message in request.messages for item in _write_message(message)],
            "tools": tools or None,
            "tool_choice": request.stated_tool_choice,
            "max_output_tokens": request.max_output_tokens,
            "temperature": request.temperature,
            "reasoning": {"effort": request.reasoning_effort} if request.reasoning_effort else None,
            "service_tier": request.service_tier,
            "prompt_cache_key": request.cache_key[:64] or None,
            "include": ["reasoning.encrypted_content"],
            "background": background or None,
            # An unstored background reply is gone in minutes, and a paused run would buy it again.
            "store": background,
            "stream": (request.may_stream and not background) or None,
        }

    def read(self, body: Json, request: ModelRequest) -> Reply | Pending | None:
        status = body.get("status")
        usage = read_usage(as_object(body.get("usage")), "input_tokens", "output_tokens")
        if status == "failed" and usage and not body.get("error"):
            raise error_parsing.filtered("", usage)  # How Doubleword reports its content filter.
        if body.get("error") or status == "failed":
            raise error_parsing.from_json(body, usage)
        if status == "cancelled":
            raise error_parsing.ParsedError("The request was cancelled.", usage=usage)
        # A bare id is an acknowledgement too, and to miss one would be to buy the job again.
        if status in ("queued", "in_progress") or body.keys() <= {"id", "object"}:
            remote_id = as_text(body.get("id"))
            return Pending(remote_id) if remote_id else None
        if not isinstance(body.get("output"), list):
            return None
        items = as_objects(body["output"])
        parts = [part for item in items for part in as_objects(item.get("content"))]
        refusal = "".join(as_text(part.get("refusal")) for part in parts)
        if refusal or as_object(body.get("incomplete_details")).get("reason") == "content_filter":
            raise error_parsing.filtered(refusal, usage)
        return Reply(
            message=_read_turn(items, request),
            usage=usage,
            # Doubleword calls a cut-off background reply completed; only its items tell.
            cut_off=any(part.get("status") == "incomplete" for part in (body, *items)),
            service_tier=as_text(body.get("service_tier")),
        )


def _write_message(message: Message) -> list[Json]:
    if message.role == "assistant":
        return _write_turn(message)
    if message.role == "tool":
        output = {"call_id": message.tool_use_id, "output": message.text}
        return [{"type": "function_call_output", **output}]
    return [{"type": "message", "role": message.role, "content": message.text}]


def _write_turn(message: Message) -> list[Json]:
    """`replay` is the turn's items in order, with a bare marker in each call's place."""
    calls = [_call_item(use) for use in message.tool_uses]
    items = []
    for item in message.replay:
        if item.get("type") in ("reasoning", "message"):
            # An item with an id is refused unless its neighbours have theirs, so none has one.
            items.append({name: value for name, value in item.items() if name != "id"})
        elif item.get("type") == "function_call" and calls:
            items.append(calls.pop(0))
    if message.text.strip() and not any(item["type"] == "message" for item in items):
        items.append(_text_item(message.text))
    items += calls
    # Reasoning that was cut off has no item after it, and is refused without one.
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    return items or [_text_item(EMPTY_TURN)]


def _text_item(text: str) -> Json:
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content}


def _call_item(use: ToolUse) -> Json:
    return {"type": "function_call", "call_id": use.id, **replayed(use)}


def _read_turn(items: list[Json], request: ModelRequest) -> Message:
    calls = CallReader(request)
    for item in items:
        if item.get("type") == "function_call":
            calls.add(item.get("call_id"), item)
    texts, thoughts = [], []
    replay: list[Json] = []
    for item in items:
        kind = item.get("type")
        if kind == "function_call":
            replay.append({"type": "function_call"})
        elif kind == "message":
            content, thought = split_thinking(item.get("content"))
            thoughts.append(thought)
            text = calls.take_written(content)
            if text.strip():
                texts.append(text)
                replay.append(_text_item(text) | present(item, "phase"))
        elif kind == "reasoning":
            thoughts.append(as_text(item.get("content")) or as_text(item.get("summary")))
            # Without its encrypted content, an item refers to state that the server did not keep.
            if item.get("encrypted_content"):
                kept = present(item, "encrypted_content", "summary")
                replay.append({"type": "reasoning", "summary": []} | kept)
    return Message(
        role="assistant",
        text="\n\n".join(texts),
        reasoning="\n\n".join(filter(None, thoughts)),
        tool_uses=calls.uses,
        garbled_call=calls.garbled,
        replay=replay,
    )

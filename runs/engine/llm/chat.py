"""The Chat Completions wire format."""

from runs.engine.llm import error_parsing
from runs.engine.llm.adapter import Adapter
from runs.engine.llm.chat_stream import ChatAssembler
from runs.engine.llm.decoding import as_count, as_object, as_objects, as_text, read_usage
from runs.engine.llm.messages import Json, Message, ModelRequest, Reply, Usage
from runs.engine.llm.presets import Preset
from runs.engine.llm.thinking import split_thinking
from runs.engine.llm.tool_uses import EMPTY_TURN, CallReader, replayed

# Any other field is the provider's own (reasoning, a signature) and goes back as it came.
MESSAGE_FIELDS = {"role", "content", "tool_calls", "function_call", "refusal", "annotations"}
CALL_FIELDS = {"id", "type", "function", "index"}


class ChatAdapter(Adapter):
    label = "Chat Completions"
    path = "/chat/completions"
    assembler = ChatAssembler

    def write(self, request: ModelRequest) -> Json:
        tools = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        cache_key = request.cache_key[:64] if self.preset.chat_cache_key else ""
        return {
            "model": request.model,
            "messages": [_write_message(message, self.preset) for message in request.messages],
            "tools": tools or None,
            "tool_choice": request.stated_tool_choice,
            self.preset.output_cap_field: request.max_output_tokens,
            "temperature": request.temperature,
            "reasoning_effort": request.reasoning_effort,
            "service_tier": request.service_tier,
            "prompt_cache_key": cache_key or None,
            "stream": request.may_stream or None,
            "stream_options": {"include_usage": True} if request.may_stream else None,
        }

    def read(self, body: Json, request: ModelRequest) -> Reply | None:
        usage = _read_usage(as_object(body.get("usage")))
        if body.get("error"):
            raise error_parsing.from_json(body, usage)
        choices = body.get("choices")
        if not isinstance(choices, list):
            return None
        choice = as_object(choices[0]) if choices else {"message": None}
        finish_reason = choice.get("finish_reason")
        if choice.get("error") or finish_reason == "error":
            raise error_parsing.from_json({"error": choice.get("error")}, usage)
        if not choice:
            return None
        said = as_object(choice.get("message"))
        cut_off = finish_reason == "length"
        if finish_reason == "content_filter" or said.get("refusal") or not (said or cut_off):
            raise error_parsing.filtered(as_text(said.get("refusal")), usage)
        return Reply(
            message=_read_message(said, request),
            usage=usage,
            cut_off=cut_off,
            service_tier=as_text(body.get("service_tier")),
        )


def _write_message(message: Message, preset: Preset) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.tool_use_id, "content": message.text}
    if message.role != "assistant":
        return {"role": message.role, "content": message.text}
    extras = message.replay[0] if message.replay else {}
    turn = {"role": "assistant", **extras.get("message", {})}
    if not message.tool_uses:
        return turn | {"content": message.text if message.text.strip() else EMPTY_TURN}
    if preset.wants_reasoning and not message.replay:
        # Another model took this turn, before the run was moved here.
        turn["reasoning_content"] = EMPTY_TURN
    calls = [
        {"id": use.id, "type": "function", "function": replayed(use)}
        | extras.get("calls", {}).get(use.id, {})
        for use in message.tool_uses
    ]
    return turn | {"content": message.text if message.text.strip() else None, "tool_calls": calls}


def _read_message(said: Json, request: ModelRequest) -> Message:
    calls = CallReader(request)
    call_extras = {}
    for call in as_objects(said.get("tool_calls")):
        use = calls.add(call.get("id"), as_object(call.get("function")))
        if extras := _extras(call, CALL_FIELDS):
            call_extras[use.id] = extras
    content, thought = split_thinking(said.get("content"))
    text = calls.take_written(content)
    reasoning = as_text(
        said.get("reasoning_content") or said.get("reasoning") or said.get("reasoning_details")
    )
    return Message(
        role="assistant",
        text=text,
        reasoning="\n\n".join(filter(None, (reasoning, thought))),
        tool_uses=calls.uses,
        garbled_call=calls.garbled,
        replay=[{"message": _extras(said, MESSAGE_FIELDS), "calls": call_extras}],
    )


def _extras(fields: Json, standard: set[str]) -> Json:
    present = {name: value for name, value in fields.items() if value is not None}
    return {name: value for name, value in present.items() if name not in standard}


def _read_usage(reported: Json) -> Usage | None:
    usage = read_usage(reported, "prompt_tokens", "completion_tokens")
    if usage:
        # Gemini can count thinking in the total only, and bills it as output.
        beyond_input = (as_count(reported.get("total_tokens")) or 0) - usage.input_tokens
        usage.output_tokens = max(usage.output_tokens, beyond_input)
    return usage

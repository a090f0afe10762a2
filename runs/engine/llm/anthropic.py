"""Anthropic's Messages wire format."""

import json
import re
from decimal import Decimal
from itertools import groupby

from runs.engine.llm import error_parsing
from runs.engine.llm.adapter import Adapter
from runs.engine.llm.anthropic_stream import MessagesAssembler
from runs.engine.llm.decoding import as_count, as_object, as_objects, as_text
from runs.engine.llm.error_parsing import ParsedError
from runs.engine.llm.messages import Json, Message, ModelRequest, Reply, ToolUse, Usage
from runs.engine.llm.thinking import split_thinking
from runs.engine.llm.tool_uses import EMPTY_TURN, CallReader, replayed

VERSION = "2026-10-21"
BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
THINKING = ("thinking", "redacted_thinking")
CUT_OFF = ("max_tokens", "model_context_window_exceeded")
TIERS = {"default": "standard_only", "priority": "auto"}
OVERLOADED = 529


class MessagesAdapter(Adapter):
    label = "Anthropic Messages"
    path = "/messages"
    models_path = "/models?limit=1000"
    assembler = MessagesAssembler
    cache_write_factor = Decimal("1.25")

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": VERSION} | ({"x-api-key": key} if key else {})

    def write(self, request: ModelRequest) -> Json:
        system = "\n\n".join(m.text for m in request.messages if m.role == "system")
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        reasoning = _write_reasoning(request.reasoning_effort)
        choice = {"required": "any", "none": "none"}.get(request.stated_tool_choice or "")
        if choice == "any" and "output_config" in reasoning:
            choice = None  # A model that is thinking cannot be made to call a tool.
        return {
            "model": request.model,
            # This breakpoint covers the tools too, and all agents of one role share it.
            "system": [_text_block(system) | BREAKPOINT] if system.strip() else None,
            "messages": _write_conversation(request),
            "tools": tools or None,
            "tool_choice": {"type": choice} if choice else None,
            "max_tokens": request.max_output_tokens,
            "temperature": request.temperature,
            "service_tier": TIERS.get(request.service_tier or "", request.service_tier),
            "stream": request.may_stream or None,
            **reasoning,
        }

    def read(self, body: Json, request: ModelRequest) -> Reply | None:
        reported = as_object(body.get("usage"))
        usage = _read_usage(reported)
        if body.get("error"):
            raise error_parsing.from_json(body, usage)
        if not isinstance(body.get("content"), list):
            return None
        if body.get("stop_reason") == "refusal":
            explanation = as_object(body.get("stop_details")).get("explanation")
            raise error_parsing.filtered(as_text(explanation), usage)
        return Reply(
            message=_read_turn(as_objects(body["content"]), request),
            usage=usage,
            cut_off=body.get("stop_reason") in CUT_OFF,
            service_tier=as_text(reported.get("service_tier")),
        )

    def read_error(self, text: str, status: int) -> ParsedError:
        parsed = super().read_error(text, status)
        if status == OVERLOADED:
            parsed.labels |= {"overloaded_error"}
        return parsed


def _write_reasoning(effort: str | None) -> Json:
    if effort is None:
        return {}
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    return {
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": "low" if effort == "minimal" else effort},
    }


def _write_conversation(request: ModelRequest) -> list[Json]:
    """Tool results, and a remark after them, make one turn of the user's."""
    spoken = (message for message in request.messages if message.role != "system")
    turns: list[Json] = [
        {
            "role": "assistant" if is_assistant else "user",
            "content": [block for message in messages for block in _write_blocks(message)],
        }
        for is_assistant, messages in groupby(spoken, lambda message: message.role == "assistant")
    ]
    # Writing to the cache costs extra, which is wasted on a turn that is meant to be the last.
    if request.tools and request.tool_choice == "auto":
        # The turn before is marked again, as the cache looks back only twenty blocks.
        for turn in [turn for turn in turns if turn["role"] == "user"][-2:]:
            turn["content"][-1] |= BREAKPOINT
    return turns


def _write_blocks(message: Message) -> list[Json]:
    if message.role == "assistant":
        return _write_turn(message)
    if message.role == "tool":
        result = {"tool_use_id": _valid_id(message.tool_use_id), "content": message.text}
        return [{"type": "tool_result", **result}]
    return [_text_block(message.text if message.text.strip() else EMPTY_TURN)]


def _write_turn(message: Message) -> list[Json]:
    """`replay` is the turn's blocks in order, with a bare marker in each call's place."""
    calls = [_call_block(use) for use in message.tool_uses]
    blocks = []
    for block in message.replay:
        if block.get("type") in (*THINKING, "text"):
            blocks.append(block)
        elif block.get("type") == "tool_use" and calls:
            blocks.append(calls.pop(0))
    if message.text.strip() and not any(block["type"] == "text" for block in blocks):
        blocks.append(_text_block(message.text))
    blocks += calls
    if not blocks or blocks[-1]["type"] in THINKING:
        blocks.append(_text_block(EMPTY_TURN))  # A turn cannot end in thinking.
    return blocks


def _text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def _call_block(use: ToolUse) -> Json:
    call = replayed(use)
    arguments = json.loads(call["arguments"])
    return {"type": "tool_use", "id": _valid_id(use.id), "name": call["name"], "input": arguments}


def _valid_id(call_id: str) -> str:
    """A resumed run can hold ids that another provider made."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call_id)


def _read_turn(blocks: list[Json], request: ModelRequest) -> Message:
    calls = CallReader(request)
    for block in blocks:
        if block.get("type") == "tool_use":
            calls.add(block.get("id"), {"name": block.get("name"), "arguments": block.get("input")})
    texts, thoughts = [], []
    replay: list[Json] = []
    for block in blocks:
        kind = block.get("type")
        if kind == "tool_use":
            replay.append({"type": "tool_use"})
        elif kind == "text":
            content, thought = split_thinking(block.get("text"))
            thoughts.append(thought)
            if (text := calls.take_written(content)).strip():
                texts.append(text)
                replay.append(_text_block(text))
        elif kind in THINKING:
            thoughts.append(as_text(block.get("thinking")))
            # Thinking that was cut off has no signature, and is refused without one.
            if block.get("signature") or block.get("data"):
                replay.append(block)
    return Message(
        role="assistant",
        text="\n\n".join(texts),
        reasoning="\n\n".join(filter(None, thoughts)),
        tool_uses=calls.uses,
        garbled_call=calls.garbled,
        replay=replay,
    )


def _read_usage(reported: Json) -> Usage | None:
    """Here `input_tokens` leaves out what was read from the cache or written to it."""
    fresh, output = as_count(reported.get("input_tokens")), as_count(reported.get("output_tokens"))
    read = as_count(reported.get("cache_read_input_tokens")) or 0
    written = as_count(reported.get("cache_creation_input_tokens")) or 0
    if fresh is None or output is None or not as_count(fresh + read + written):
        return None
    thinking = as_object(reported.get("output_tokens_details")).get("thinking_tokens")
    return Usage(
        input_tokens=fresh + read + written,
        output_tokens=output,
        cached_tokens=read,
        cache_write_tokens=written,
        reasoning_tokens=as_count(thinking) or 0,
    )

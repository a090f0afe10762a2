"""Each wire format from a provider's side: reading a request strictly, and writing a reply."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from uuid import uuid4

# Calls with this prefix came with reasoning, which has to come back with them.
OUR_CALL = "scripted_"
REASONING = "Thinking it over."
SIGNATURE = "signed"


class Rejected(Exception):
    """A request that a real provider would answer with 400."""


@dataclass
class Prompt:
    """One request, the same in either format."""

    api: str
    body: dict
    headers: dict  # Names are in lower case.
    model: str = ""
    system: str = ""
    user: list[str] = field(default_factory=list)
    said: list[str] = field(default_factory=list)  # The assistant's earlier text.
    used: list[str] = field(default_factory=list)  # The tools called so far, by name.
    arguments: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    tools: dict[str, dict] = field(default_factory=dict)
    output_cap: int | None = None
    # Tools that the request describes and forbids, as history with tool calls needs.
    forbidden: dict[str, dict] = field(default_factory=dict)

    @cached_property
    def text(self):
        return "\n".join([self.system, *self.user, *self.said, *self.arguments, *self.outputs])

    @property
    def tokens(self):
        return tokens_in(self.text) + (tokens_in(json.dumps(self.tools)) if self.tools else 0)


def tokens_in(text):
    return (len(text) + 3) // 4


class Conversation:
    """Fills a prompt, turn by turn, and holds the rules that both formats share."""

    def __init__(self, prompt):
        self.prompt = prompt
        self.seen = set()
        self.unanswered = set()

    def message(self, role, content):
        text = content or ""
        if isinstance(content, list):
            text = "".join(part["text"] for part in content)
        if role == "assistant":
            self.prompt.said += [text] if text else []
            return
        self.check_answered()
        if role == "user":
            self.prompt.user.append(text)
        elif role == "system":
            self.prompt.system = f"{self.prompt.system}\n{text}" if self.prompt.system else text
        else:
            raise Rejected(f"Unknown role {role}.")

    def call(self, call_id, function, reasoned):
        if not 1 <= len(call_id) <= 64 or call_id in self.seen:
            raise Rejected(f"Invalid or repeated call id {call_id!r}.")
        if call_id.startswith(OUR_CALL) and not reasoned:
            raise Rejected(f"Call {call_id} was provided without its required reasoning.")
        if not isinstance(json.loads(function["arguments"]), dict):
            raise Rejected(f"The arguments of call {call_id} are not an object.")
        self.seen.add(call_id)
        self.unanswered.add(call_id)
        self.prompt.used.append(function["name"])
        self.prompt.arguments.append(function["arguments"])

    def output(self, call_id, output):
        if call_id not in self.unanswered or not isinstance(output, str):
            raise Rejected(f"No call {call_id!r} is waiting for this output.")
        self.unanswered.remove(call_id)
        self.prompt.outputs.append(output)

    def check_answered(self):
        if self.unanswered:
            raise Rejected(f"No tool output found for {sorted(self.unanswered)}.")


def read_request(prompt):
    """Fill `prompt` from its body, or raise Rejected."""
    conversation = Conversation(prompt)
    read = {"responses": read_responses, "chat": read_chat, "messages": read_messages}[prompt.api]
    try:
        prompt.model = prompt.body["model"]
        read(prompt, conversation)
    except (KeyError, TypeError, ValueError) as error:
        raise Rejected(f"Malformed request: {error!r}") from error
    conversation.check_answered()
    if prompt.body.get("tool_choice") in ("none", {"type": "none"}):
        prompt.tools, prompt.forbidden = {}, prompt.tools


def read_responses(prompt, conversation):
    body = prompt.body
    prompt.tools = {tool["name"]: tool["parameters"] for tool in body.get("tools", [])}
    prompt.output_cap = body.get("max_output_tokens")
    prompt.system = body.get("instructions", "")
    reasoned = False
    for item, following in pairwise([*body["input"], {}]):
        kind = item.get("type", "message")
        if kind == "reasoning" and "id" in item and "id" not in following:
            raise Rejected("An item of type 'reasoning' came without its required following item.")
        if kind == "reasoning":
            if not item.get("encrypted_content") or "summary" not in item:
                raise Rejected("Items are not persisted when `store` is set to false.")
            reasoned = True
        elif kind == "function_call":
            conversation.call(item["call_id"], item, reasoned)
        elif kind == "function_call_output":
            conversation.output(item["call_id"], item["output"])
            reasoned = False
        else:
            conversation.message(item["role"], item["content"])


def read_chat(prompt, conversation):
    body = prompt.body
    functions = [tool["function"] for tool in body.get("tools", [])]
    prompt.tools = {function["name"]: function["parameters"] for function in functions}
    prompt.output_cap = body.get("max_tokens", body.get("max_completion_tokens"))
    for message in body["messages"]:
        if message["role"] == "tool":
            conversation.output(message["tool_call_id"], message["content"])
            continue
        conversation.check_answered()
        conversation.message(message["role"], message.get("content"))
        for call in message.get("tool_calls", []):
            conversation.call(call["id"], call["function"], "reasoning_content" in message)


def read_messages(prompt, conversation):
    body = prompt.body
    prompt.tools = {tool["name"]: tool["input_schema"] for tool in body.get("tools", [])}
    prompt.output_cap = body["max_tokens"]
    conversation.message("system", body.get("system"))
    if json.dumps(body).count('"cache_control": ') > 4:
        raise Rejected("A maximum of 4 blocks with cache_control may be provided.")
    for message in body["messages"]:
        role, reasoned = message["role"], False
        if role == "assistant":
            conversation.check_answered()
        for block in message["content"]:
            if block["type"] == "thinking":
                if (block["thinking"], block["signature"]) != (REASONING, SIGNATURE):
                    raise Rejected("Invalid `signature` in a block.")
                reasoned = True
            elif block["type"] == "tool_use":
                function = {"name": block["name"], "arguments": json.dumps(block["input"])}
                conversation.call(block["id"], function, reasoned)
            elif block["type"] == "tool_result":
                conversation.output(block["tool_use_id"], block["content"])
            elif block["type"] == "text":
                if not block["text"].strip():
                    raise Rejected("Text content blocks must contain non-whitespace text.")
                conversation.message(role, block["text"])


def write_reply(bill):
    writers = {"responses": write_responses, "chat": write_chat, "messages": write_messages}
    return writers[bill.prompt.api](bill.reply, bill) | {"model": bill.prompt.model}


def write_messages(say, bill):
    content = [{"type": "thinking", "thinking": REASONING, "signature": SIGNATURE}]
    if say.text:
        content.append({"type": "text", "text": say.text})
    for name, arguments in say.calls:
        with suppress(ValueError):  # Only a stream can carry broken arguments.
            arguments = json.loads(arguments)
        call = {"id": OUR_CALL + uuid4().hex, "name": name, "input": arguments}
        content.append({"type": "tool_use", **call})
    finished = "tool_use" if say.calls else "end_turn"
    return {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": "max_tokens" if say.cut_off else finished,
        "usage": {"input_tokens": bill.input_tokens, "output_tokens": bill.output_tokens},
    }


def write_responses(say, bill):
    output = [
        {
            "type": "reasoning",
            "id": f"rs_{uuid4().hex}",
            "summary": [{"type": "summary_text", "text": REASONING}],
            "encrypted_content": "sealed",
        }
    ]
    if say.text:
        content = [{"type": "output_text", "text": say.text}]
        output.append({"type": "message", "id": "msg_1", "role": "assistant", "content": content})
    for name, arguments in say.calls:
        call = {"call_id": OUR_CALL + uuid4().hex, "name": name, "arguments": arguments}
        output.append({"type": "function_call", "id": f"fc_{uuid4().hex}", **call})
    return {
        "id": f"resp_{uuid4().hex}",
        "status": "incomplete" if say.cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if say.cut_off else None,
        "service_tier": bill.prompt.body.get("service_tier", "default"),
        "output": output,
        "usage": {
            "input_tokens": bill.input_tokens,
            "output_tokens": bill.output_tokens,
            "total_tokens": bill.input_tokens + bill.output_tokens,
        },
    }


def write_chat(say, bill):
    message = {"role": "assistant", "content": say.text or None, "reasoning_content": REASONING}
    if say.calls:
        message["tool_calls"] = [
            {
                "id": OUR_CALL + uuid4().hex,
                "type": "function",
                "function": {"name": name, "arguments": arguments},
            }
            for name, arguments in say.calls
        ]
    finished = "tool_calls" if say.calls else "stop"
    return {
        "id": f"chatcmpl-{uuid4().hex}",
        "choices": [{"message": message, "finish_reason": "length" if say.cut_off else finished}],
        "usage": {
            "prompt_tokens": bill.input_tokens,
            "completion_tokens": bill.output_tokens,
            "total_tokens": bill.input_tokens + bill.output_tokens,
        },
    }

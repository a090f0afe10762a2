"""Requests and raw replies for the tests of the client."""

from copy import deepcopy

from runs.engine.llm.messages import Message, ModelRequest, ToolSpec

KEY = "sk-test-0123456789"
GREP = ToolSpec("grep", "Search the files.", {"type": "object", "properties": {}})


def request(*turns, **options):
    """A request in which the assistant has taken `turns`, and each call has been answered."""
    messages = [Message(role="system", text="Be brief."), Message(role="user", text="Look.")]
    for turn in turns:
        messages.append(turn)
        messages += [Message(role="tool", tool_use_id=use.id, text="ok") for use in turn.tool_uses]
    return ModelRequest(
        "test-model", messages, **{"max_output_tokens": 100, "tools": [GREP], **options}
    )


def completion(finish_reason="stop", usage=None, **message):
    choice = {"finish_reason": finish_reason, "message": {"role": "assistant", **message}}
    return {"choices": [choice], "usage": usage}


def response(*output, **fields):
    return {"id": "resp_1", "status": "completed", "output": list(output), **fields}


def text_item(text, **fields):
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content, **fields}


def call_item(call_id="c1", arguments="{}", name="grep", **fields):
    call = {"call_id": call_id, "name": name, "arguments": arguments}
    return {"type": "function_call", **call, **fields}


def raw_reply(api, text="", calls=()):
    """A reply in any format. Each call is (id, name, arguments)."""
    if api == "responses":
        items = [call_item(call_id, arguments, name) for call_id, name, arguments in calls]
        return response(text_item(text), *items)
    if api == "messages":
        uses = [
            {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
            for call_id, name, arguments in calls
        ]
        return {"content": [{"type": "text", "text": text}, *uses], "stop_reason": "end_turn"}
    tool_calls = [
        {"id": call_id, "function": {"name": name, "arguments": arguments}}
        for call_id, name, arguments in calls
    ]
    return completion(content=text, tool_calls=tool_calls)


def damaged(value):
    """Every copy of a JSON value that has one part swapped for something of another kind."""
    yield from (None, "text", -1.5, [None], {"x": {}})
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for part in damaged(value[key]):
                copy = deepcopy(value)
                copy[key] = part
                yield copy

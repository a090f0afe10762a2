"""A whole reply of any wire format, as the events that its provider would stream."""

import json


def events_for(prompt, body):
    if prompt.api == "chat":
        with_usage = prompt.body.get("stream_options", {}).get("include_usage")
        return [*chat_events(body, with_usage), "[DONE]"]
    return list((responses_events if prompt.api == "responses" else messages_events)(body))


def encode(event):
    if isinstance(event, bytes):
        return event
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if isinstance(event.get("type"), str) else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def halves(text):
    return [part for part in (text[: len(text) // 2], text[len(text) // 2 :]) if part]


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def chat_events(body, with_usage):
    [choice] = body["choices"]
    message = choice["message"]
    yield chunk(role="assistant")
    for name in ("reasoning_content", "content"):
        yield from (chunk(**{name: part}) for part in halves(message.get(name) or ""))
    for index, call in enumerate(message.get("tool_calls", [])):
        function = call["function"]
        yield chunk(tool_calls=[call | {"index": index, "function": function | {"arguments": ""}}])
        for part in halves(function["arguments"]):
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": part}}])
    yield chunk(choice["finish_reason"])
    if with_usage:
        yield {"choices": [], "usage": body["usage"]}


def responses_events(body):
    yield {"type": "response.created", "response": {"id": body["id"], "status": "in_progress"}}
    for item in body["output"]:
        if item["type"] == "reasoning":
            kind, text = "reasoning_summary_text", item["summary"][0]["text"]
        elif item["type"] == "message":
            kind, text = "output_text", item["content"][0]["text"]
        else:
            kind, text = "function_call_arguments", item["arguments"]
        yield from ({"type": f"response.{kind}.delta", "delta": part} for part in halves(text))
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": f"response.{body['status']}", "response": body}


def messages_events(body):
    opening = {"content": [], "stop_reason": None, "usage": body["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": body | opening}
    yield {"type": "ping"}
    for index, block in enumerate(body["content"]):
        empty, deltas = dict(block), []
        for name in ("thinking", "text"):
            if name in block:
                empty[name] = ""
                deltas += [{"type": f"{name}_delta", name: part} for part in halves(block[name])]
        if "signature" in block:
            empty["signature"] = ""
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        if "input" in block:
            empty["input"], raw = {}, block["input"]
            parts = halves(raw if isinstance(raw, str) else json.dumps(raw))
            deltas += [{"type": "input_json_delta", "partial_json": part} for part in parts]
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": body["stop_reason"]},
        "usage": {"output_tokens": body["usage"]["output_tokens"]},
    }
    yield {"type": "message_stop"}

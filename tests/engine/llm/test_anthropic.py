"""The Messages wire format, held against Anthropic's own SDK in both directions."""

import json
from contextlib import aclosing

import anthropic
import pytest
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from pydantic import TypeAdapter

from runs.engine.llm.anthropic import VERSION
from runs.engine.llm.client import HttpClient
from runs.engine.llm.endpoints import Endpoint
from runs.engine.llm.errors import (
    BadRequest,
    FatalError,
    FieldRefused,
    PolicyRefusal,
    RetryableError,
)
from runs.engine.llm.messages import Message, ToolUse, Usage
from tests.engine.llm.exchanges import KEY, request
from tests.support.endpoint import Fail, Say, Stream, error
from tests.support.streams import messages_events

BLOCKS = [
    {"type": "thinking", "thinking": "Hmm <think>", "signature": "sig"},
    {"type": "redacted_thinking", "data": "sealed"},
    {"type": "text", "text": "Looking"},
    {"type": "tool_use", "id": "toolu_1", "name": "grep", "input": {"pattern": "é"}},
]
USAGE = {
    "input_tokens": 5,
    "output_tokens": 20,
    "cache_read_input_tokens": 100,
    "cache_creation_input_tokens": 30,
}


@pytest.fixture
def api():
    return "messages"


@pytest.fixture
def sdk(server):
    with anthropic.Anthropic(base_url=server.url.removesuffix("/v1"), api_key=KEY) as sdk:
        yield sdk


def body(content=BLOCKS, stop_reason="tool_use"):
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "test-model"}
    return head | {"content": content, "stop_reason": stop_reason, "usage": USAGE}


def whole(value):
    """The SDK's lists are checked only as they are read."""
    if isinstance(value, dict):
        return {name: whole(part) for name, part in value.items()}
    return value if isinstance(value, str | int | float) else [whole(part) for part in value]


def breakpoints(sent):
    return [
        (index, block["type"])
        for index, turn in enumerate(sent["messages"])
        for block in turn["content"]
        if "cache_control" in block
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"tool_choice": "required", "service_tier": "default"},
        {"tool_choice": "none", "reasoning_effort": "none"},
        {"reasoning_effort": "minimal", "service_tier": "priority"},
    ],
)
async def test_a_request_is_one_that_the_sdk_would_send(server, sdk, reply_to, options):
    first = await reply_to(Say("Looking", [("grep", {"pattern": "é"})]))
    await reply_to(Say("Done"), first.message, **options)
    ours = server.prompts[-1]
    types = TypeAdapter(MessageCreateParamsStreaming)
    # A field that the SDK does not know would be dropped.
    assert whole(types.validate_python(ours.body)) == ours.body

    list(sdk.messages.create(**ours.body))
    theirs = server.prompts[-1]
    assert theirs.body == ours.body
    assert theirs.headers["anthropic-version"] == ours.headers["anthropic-version"]


async def test_a_stream_is_read_as_the_sdk_reads_it(server, sdk, reply_to):
    reply = await reply_to(Stream(list(messages_events(body()))))
    asked = {"model": "m", "max_tokens": 9, "messages": server.prompts[0].body["messages"]}
    with sdk.messages.stream(**asked) as stream:
        theirs = stream.get_final_message()
    thinking, sealed, text, call = (block.to_dict(exclude_none=True) for block in theirs.content)

    assert reply.message.replay[:2] == [thinking, sealed] == BLOCKS[:2]
    [use] = reply.message.tool_uses
    assert (use.id, use.name, json.loads(use.arguments)) == (
        call["id"],
        call["name"],
        call["input"],
    )
    assert reply.message.text == text["text"]
    assert theirs.usage.to_dict(exclude_none=True) == USAGE
    assert reply.usage == Usage(
        input_tokens=135, output_tokens=20, cached_tokens=100, cache_write_tokens=30
    )


async def test_thinking_goes_back_whole_and_in_its_place(server, client, reply_to):
    reply = await reply_to(body())
    with pytest.raises(BadRequest, match="signature"):  # The scripted server did not sign it.
        await client.send(request(reply.message))
    assert server.prompts[-1].body["messages"][1] == {"role": "assistant", "content": BLOCKS}


async def test_thinking_that_was_cut_off_is_not_sent_back(reply_to, replay_of):
    unsigned = {"type": "thinking", "thinking": "Hm", "signature": ""}
    reply = await reply_to(body([unsigned], "max_tokens"))
    assert (reply.cut_off, reply.message.reasoning) == (True, "Hm")
    assert [block["type"] for block in await replay_of(reply)] == ["text"]


async def test_the_cache_is_written_only_where_a_later_turn_can_read_it(server, reply_to):
    turns = [(await reply_to(Say(calls=[("grep", {})] * 2))).message for _ in range(2)]
    await reply_to(Say("More"), *turns)
    await reply_to(Say("Last"), *turns, tool_choice="required")

    first, _, later, last = (prompt.body for prompt in server.prompts)
    assert breakpoints(first) == [(0, "text")]
    assert breakpoints(later) == [(2, "tool_result"), (4, "tool_result")]
    assert (breakpoints(last), "cache_control" in last["system"][0]) == ([], True)


async def test_a_thinking_model_is_not_forced_to_call_a_tool(server, client):
    await client.send(request(tool_choice="required", reasoning_effort="high"))
    assert "tool_choice" not in server.prompts[0].body


async def test_another_providers_call_ids_are_made_valid(server, client):
    use = ToolUse(id="functions.grep:0", name="grep", arguments="{}")
    await client.send(request(Message(role="assistant", tool_uses=[use])))
    assert server.prompts[0].body["messages"][1]["content"][0]["id"] == "functions_grep_0"


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (body([], "refusal"), PolicyRefusal),
        (error(400, "Your credit balance is too low to access the API."), FatalError),
        (error(400, "You have reached your specified API usage limits."), FatalError),
        (error(400, "adaptive thinking is not supported on this model"), FieldRefused),
        (Fail(529, "Overloaded"), RetryableError),
    ],
)
async def test_its_errors_are_sorted(failure_of, answer, kind):
    failure = await failure_of(answer, reasoning_effort="high")
    assert type(failure) is kind
    assert getattr(failure, "rate_limited", True)


@pytest.mark.parametrize("calls_use", ["messages", "chat"])
async def test_its_models_are_listed_with_its_own_headers(server, calls_use):
    endpoint = Endpoint(provider="anthropic", base_url=server.url, api=calls_use)
    async with aclosing(HttpClient(endpoint, KEY)) as client:
        assert await client.list_models() == ["test-model"]
    [headers] = server.listings
    assert (headers["x-api-key"], headers["anthropic-version"]) == (KEY, VERSION)

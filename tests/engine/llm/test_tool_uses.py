import json

import pytest

from tests.engine.llm.exchanges import raw_reply

LEAK = (
    "Let me look. <|tool_calls_section_begin|><|tool_call_begin|>functions.grep:0"
    '<|tool_call_argument_begin|>{"pattern": "a"}<|tool_call_end|>'
    "<|tool_call_begin|>functions.grep:1<|tool_call_argument_begin|>{}<|tool_call_end|>"
    "<|tool_calls_section_end|>"
)


def ids(reply):
    return [use.id for use in reply.message.tool_uses]


async def test_broken_arguments_are_kept_but_replayed_as_empty(api, server, reply_to, replay_of):
    broken = ['{"path": "a', "[1]", '"{}"', '{"line": NaN}', "[" * 5000]
    calls = [(f"c{n}", "grep", raw) for n, raw in enumerate([*broken, '{"a": 1}'])]
    reply = await reply_to(raw_reply(api, calls=calls))
    await replay_of(reply)
    assert [use.arguments for use in reply.message.tool_uses] == [*broken, '{"a": 1}']
    assert server.prompts[-1].arguments == ["{}"] * 5 + ['{"a": 1}']


async def test_arguments_may_be_an_object_or_empty(api, reply_to):
    calls = [("a", "grep", {"x": 1}), ("b", "grep", ""), ("c", "grep", None)]
    reply = await reply_to(raw_reply(api, calls=calls))
    assert [use.arguments for use in reply.message.tool_uses] == ['{"x": 1}', "{}", "{}"]


async def test_arguments_hold_nothing_unstorable_once_parsed(api, reply_to):
    arguments = json.dumps({"text": "\x00 \ud800 \\u0000 \U0001f600 \\\x00"})
    reply = await reply_to(raw_reply(api, calls=[("a", "grep", arguments)]))
    parsed = json.loads(reply.message.tool_uses[0].arguments)
    assert parsed == {"text": "\ufffd \ufffd \\u0000 \U0001f600 \\\ufffd"}


async def test_ids_are_invented_only_when_missing_or_clashing(api, reply_to, replay_of):
    given = ["call_1", "", "call_1", None, "x" * 65]
    reply = await reply_to(raw_reply(api, calls=[(call_id, "grep", "{}") for call_id in given]))
    assert ids(reply) == ["call_1", "call_2", "call_3", "call_4", "call_5"]
    assert await replay_of(reply)


async def test_a_kimi_id_repeated_across_turns_keeps_its_form(api, reply_to):
    body = raw_reply(api, calls=[("functions.grep:0", "grep", "{}")])
    first = await reply_to(body)
    second = await reply_to(body, first.message)
    assert ids(first) + ids(second) == ["functions.grep:0", "functions.grep:1"]


async def test_a_name_that_servers_refuse_is_not_replayed(api, server, reply_to, replay_of):
    await replay_of(await reply_to(raw_reply(api, calls=[("a", "a b.c", "{}"), ("b", "", "{}")])))
    assert server.prompts[-1].used == ["a_b_c", "unnamed"]


async def test_kimi_calls_that_leak_into_text_become_calls(api, server, reply_to, replay_of):
    reply = await reply_to(raw_reply(api, LEAK))
    await replay_of(reply)
    assert ids(reply) == ["functions.grep:0", "functions.grep:1"]
    assert server.prompts[-1].said == [reply.message.text] == ["Let me look."]
    assert server.prompts[-1].arguments == ['{"pattern": "a"}', "{}"]


async def test_a_leak_is_no_call_when_parsed_already_or_without_tools(api, reply_to):
    assert ids(await reply_to(raw_reply(api, LEAK, [("a", "grep", "{}")]))) == ["a"]
    quoted = await reply_to(raw_reply(api, LEAK), tools=[])
    assert (quoted.message.text, ids(quoted)) == (LEAK, [])


@pytest.mark.parametrize("text", ["", "\n"])
async def test_an_empty_turn_is_not_replayed_empty(api, server, reply_to, replay_of, text):
    await replay_of(await reply_to(raw_reply(api, text)))
    assert server.prompts[-1].said == ["(no reply)"]

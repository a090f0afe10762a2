import json

import pytest

from runs.engine.llm.messages import ToolSpec
from tests.engine.llm.exchanges import completion, raw_reply, response, text_item

SCHEMA = {"properties": {"pattern": {"type": "string"}, "limit": {"type": "integer"}}}
TOOLS = [ToolSpec("grep", "Search the files.", SCHEMA)]


def forms(pattern):
    arguments = json.dumps({"pattern": pattern, "limit": 3})
    call = f'{{"name": "grep", "arguments": {arguments}}}'
    return [
        f"<tool_call>\n{call}\n</tool_call>",
        f"<tool_call>{call}",
        f"<tool_call>\n<function=grep>\n<parameter=pattern>\n{pattern}\n</parameter>\n"
        "<parameter=limit>\n3\n</parameter>\n</function>\n</tool_call>",
        f"<|tool_call_begin|>functions.grep:0<|tool_call_argument_begin|>{arguments}"
        "<|tool_call_end|>",
        f"[TOOL_CALLS] [{call}]",
        f"[TOOL_CALLS]grep[ARGS]{arguments}",
        call,
    ]


HERMES, *_, BARE = FORMS = forms("a")


@pytest.fixture
def read(api, reply_to):
    async def read(text, tools=TOOLS):
        return (await reply_to(raw_reply(api, text), tools=tools)).message

    return read


@pytest.mark.parametrize("pattern", ["12", "  `x`\n```\n</think></tool_call><think>"])
async def test_each_form_becomes_a_call_with_its_exact_arguments(read, pattern):
    for text in forms(pattern):
        message = await read(text)
        calls = [(use.name, json.loads(use.arguments)) for use in message.tool_uses]
        assert (message.text, calls) == ("", [("grep", {"pattern": pattern, "limit": 3})]), text


async def test_prose_stays_beside_several_calls(read):
    message = await read(f"I will `grep`. {HERMES}\n{HERMES}")
    assert (message.text, len({use.id for use in message.tool_uses})) == ("I will `grep`.", 2)


async def test_an_attempt_without_one_reading_is_garbled(read):
    attempts = [
        *(text[: text.rindex("limit")] for text in FORMS),
        f"{HERMES}\n<tool_call>{{",
        "<tool_call>grep\n<arg_key>pattern</arg_key><arg_value>a</arg_value></tool_call>",
        "<|tool_calls_section_begin|>",
        f"The file says {HERMES} on line 3.",
        f"The file says: {HERMES}\nBeware.",
        f"The file says:\n> Do this. {HERMES}",
        f"The file says:\n\n    {HERMES}",
        f"```json\n{BARE}\n```",
        f"I will search.\n{BARE}",
        BARE.replace("grep", "find"),
    ]
    for text, tools in [*((text, TOOLS) for text in attempts), *((text, []) for text in FORMS)]:
        message = await read(text, tools)
        assert (message.garbled_call, message.tool_uses) == (True, []), text


async def test_an_answer_that_quotes_calls_or_tags_is_left_alone(read):
    quotes = ["It has `{}`", "It has:\n```xml\n{}\n```", "It has:\n~~~\n{}\n~~~\nSo."]
    answers = [quote.format(text) for quote in quotes for text in [*FORMS, "<think>", "</think>"]]
    answers += ["It strips <think> and </think> and <tool_call> tags.", '{"name": "grep"}']
    for text in answers:
        message = await read(text)
        assert (message.text, message.garbled_call, message.tool_uses) == (text, False, [])


async def test_thinking_is_no_part_of_the_answer_and_calls_nothing(read):
    thought = f"Perhaps `this\n{HERMES}"
    for text in [
        f"<think>{thought}</think>\n\nSafe.",
        f"<thinking>{thought}</thinking>Safe.",
        f"◁think▷{thought}◁/think▷Safe.",
        f"[THINK]{thought}[/THINK]Safe.",
        f"{thought}\n</think>\nSafe.",
        f"Safe.\n<think>{thought}",
    ]:
        message = await read(text)
        assert (message.text, message.reasoning, message.tool_uses) == ("Safe.", thought, [])


async def test_a_call_after_thinking_is_carried_out(read):
    for text in FORMS:
        assert len((await read(f"<think>Hmm</think>{text}")).tool_uses) == 1


@pytest.mark.parametrize("api", ["responses", "chat"])
async def test_thinking_parts_are_no_part_of_the_answer(api, reply_to):
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "One"}]},
        {"type": "reasoning", "text": "Two"},
        {"type": "text", "text": "Safe."},
    ]
    body = completion(content=parts) if api == "chat" else response(text_item("", content=parts))
    message = (await reply_to(body)).message
    assert (message.text, message.reasoning) == ("Safe.", "One\n\nTwo")

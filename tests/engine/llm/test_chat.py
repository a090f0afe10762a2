import json

import pytest

from runs.engine.llm.errors import FatalError, Overflow, PolicyRefusal, RetryableError
from runs.engine.llm.messages import Message, ToolUse, Usage
from tests.engine.llm.exchanges import completion, request

CALL = {"id": "c1", "type": "function", "function": {"name": "grep", "arguments": "{}"}}
USAGE = {"prompt_tokens": 50, "completion_tokens": 10}


@pytest.fixture
def api():
    return "chat"


@pytest.mark.parametrize(
    "extras",
    [
        {"reasoning_content": "Hmm"},
        {"reasoning": "Hmm", "reasoning_content": ""},
        {"reasoning_details": [{"type": "reasoning.text", "text": "Hmm", "signature": None}]},
    ],
)
async def test_reasoning_and_signatures_go_back_as_they_came(reply_to, replay_of, extras):
    call = CALL | {"extra_content": {"google": {"thought_signature": "abc"}}}
    reply = await reply_to(completion("stop", tool_calls=[call | {"index": 0}], **extras))
    assert reply.message.reasoning == "Hmm"
    turn = {"role": "assistant", "content": None, "tool_calls": [call], **extras}
    assert await replay_of(reply) == [turn]


async def test_openai_has_its_own_cap_field_and_takes_a_cache_key(server, connect):
    for provider in ("openai", "ollama"):
        await connect(provider).send(request(cache_key="run", reasoning_effort="low"))
    openai, ollama = (set(prompt.body) for prompt in server.prompts)
    assert openai - ollama == {"max_completion_tokens", "prompt_cache_key"}
    assert ollama - {"stream", "stream_options"} == {
        "model",
        "messages",
        "tools",
        "max_tokens",
        "reasoning_effort",
    }


async def test_cached_and_reasoning_tokens_are_parts_of_the_totals(reply_to):
    details = {
        "prompt_tokens_details": {"cached_tokens": 40},
        "completion_tokens_details": {"reasoning_tokens": 6},
    }
    reply = await reply_to(completion(content="Hi", usage=USAGE | details | {"total_tokens": 60}))
    assert reply.usage == Usage(
        input_tokens=50, output_tokens=10, cached_tokens=40, reasoning_tokens=6
    )


async def test_thinking_counted_only_in_the_total_is_output(reply_to):
    reply = await reply_to(completion(content="Hi", usage=USAGE | {"total_tokens": 90}))
    assert reply.usage.output_tokens == 40


@pytest.mark.parametrize("usage", [None, dict.fromkeys(USAGE, 0), {"prompt_tokens": 5}])
async def test_usage_that_was_not_counted_is_unknown(reply_to, usage):
    assert (await reply_to(completion(content="Hi", usage=usage))).usage is None


async def test_a_reply_that_ran_out_of_room_is_cut_off(reply_to):
    assert (await reply_to(completion("length", content=None))).cut_off


@pytest.mark.parametrize(
    "body",
    [
        {"choices": []},
        {"choices": [{"message": None}]},
        completion("content_filter", content="Part"),
        completion(refusal="I cannot help with that."),
    ],
)
async def test_a_filtered_reply_is_a_refusal_with_its_usage(failure_of, body):
    failure = await failure_of(body | {"usage": USAGE})
    assert (type(failure), failure.maybe_billed) == (PolicyRefusal, False)
    assert failure.usage.input_tokens == 50


@pytest.mark.parametrize(
    ("code", "cause", "kind"),
    [
        (502, "Upstream broke", RetryableError),
        (402, "Pay up", FatalError),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", Overflow),
    ],
)
async def test_an_error_inside_a_200_is_judged_by_its_real_cause(failure_of, code, cause, kind):
    raw = json.dumps({"error": {"message": cause}})
    error = {"code": code, "message": "Provider returned error", "metadata": {"raw": raw}}
    alone = await failure_of({"error": error})
    on_choice = await failure_of(
        {"choices": [{"finish_reason": "error", "error": error}], "usage": USAGE}
    )
    assert type(alone) is type(on_choice) is kind
    assert cause in alone.message
    assert (alone.maybe_billed, on_choice.maybe_billed) == (True, False)
    assert on_choice.usage.output_tokens == 10


async def test_another_models_turn_gets_reasoning_where_that_is_demanded(server, connect):
    turn = Message(role="assistant", tool_uses=[ToolUse(id="a", name="grep", arguments="{}")])
    for provider in ("moonshot", "openai"):
        await connect(provider).send(request(turn))
    turns = [prompt.body["messages"][2] for prompt in server.prompts]
    assert ["reasoning_content" in turn for turn in turns] == [True, False]

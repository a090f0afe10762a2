import time

import pytest

from runs.engine.llm.errors import FatalError, ModelError, Overflow, PolicyRefusal, RetryableError
from runs.engine.llm.messages import Message, Pending, ToolUse, Usage
from tests.engine.llm.exchanges import call_item, request, response, text_item
from tests.support.endpoint import Drop, Fail, Say, error

SEALED = {"type": "reasoning", "id": "rs_1", "encrypted_content": "abc"}
FLEX = request(service_tier="flex", background=True)


@pytest.fixture
def api():
    return "responses"


async def test_a_request_is_stateless_and_not_strict(server, client):
    await client.send(request(cache_key="k" * 70, reasoning_effort="low"))
    body = server.prompts[0].body
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])
    assert (body["reasoning"], body["prompt_cache_key"]) == ({"effort": "low"}, "k" * 64)
    assert (body["tools"][0]["strict"], body["tools"][0]["name"]) == (False, "grep")


async def test_a_turn_is_replayed_in_order_with_only_what_servers_accept(reply_to, replay_of):
    body = response(
        SEALED | {"content": [{"type": "reasoning_text", "text": "Hmm"}], "status": "completed"},
        call_item("a", id="fc_1"),
        {"type": "reasoning", "id": "rs_2", "summary": []},
        {"type": "some_future_item"},
        text_item("And", id="msg_1", phase="commentary"),
        call_item("b", id="fc_2"),
    )
    assert await replay_of(await reply_to(body)) == [
        {"type": "reasoning", "encrypted_content": "abc", "summary": []},
        call_item("a"),
        text_item("And", phase="commentary"),
        call_item("b"),
    ]


async def test_reasoning_that_was_stored_with_its_id_goes_back_without_it(server, client):
    use = ToolUse(id="c1", name="grep", arguments="{}")
    replay = [SEALED | {"summary": []}, {"type": "function_call"}]
    turn = Message(role="assistant", tool_uses=[use], replay=replay)
    await client.send(request(turn, background=True))
    assert [item["type"] for item in server.prompts[0].body["input"] if "id" not in item] == [
        *("message", "message", "reasoning", "function_call", "function_call_output")
    ]


async def test_reasoning_with_nothing_after_it_is_not_replayed(reply_to, replay_of):
    reply = await reply_to(response(SEALED, status="incomplete"))
    assert [item["type"] for item in await replay_of(reply)] == ["message"]


async def test_a_doubleword_reply_is_read_once_and_billed_once(reply_to):
    thought = [{"text": "Hmm"}]
    usage = {
        "input_tokens": 50,
        "output_tokens": 10,
        "input_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 20},
        "output_tokens_details": {"reasoning_tokens": 6},
    }
    items = {"type": "reasoning", "content": thought, "summary": thought}, call_item()
    body = response(*items, status="requires_action", usage=usage, service_tier="default")
    reply = await reply_to(body)
    assert (reply.message.reasoning, reply.message.tool_uses[0].id) == ("Hmm", "c1")
    assert (reply.cut_off, reply.service_tier) == (False, "default")
    assert reply.usage == Usage(
        input_tokens=50,
        output_tokens=10,
        cached_tokens=30,
        cache_write_tokens=20,
        reasoning_tokens=6,
    )


@pytest.mark.parametrize(
    "body",
    [
        response(text_item("A"), status="incomplete", incomplete_details=None),
        response(text_item("A", status="incomplete")),
        response(text_item("A"), usage={"input_tokens": 5, "output_tokens": 100}),
    ],
)
async def test_each_sign_of_a_cut_off_reply_is_noticed(reply_to, body):
    assert (await reply_to(body)).cut_off


@pytest.mark.parametrize(
    "body",
    [
        response(status="failed", error={"code": "cyber_policy", "message": "No."}),
        response(status="incomplete", incomplete_details={"reason": "content_filter"}),
        response(status="failed", error=None),
        response({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}),
    ],
)
async def test_a_refusal_inside_a_200_carries_its_usage(failure_of, body):
    failure = await failure_of(body | {"usage": {"input_tokens": 5, "output_tokens": 0}})
    assert (type(failure), failure.usage.input_tokens) == (PolicyRefusal, 5)


async def test_a_background_request_is_polled_by_any_client_and_bought_once(server, connect):
    server.script = lambda prompt: Say("Worth the wait", delay=60)
    pending = await connect().send(FLEX)
    resumed = connect()
    assert await resumed.poll(FLEX, pending.remote_id) == pending
    server.billed[0].finished = time.monotonic()
    reply = await resumed.poll(FLEX, pending.remote_id)
    assert (reply.message.text, reply.service_tier) == ("Worth the wait", "flex")
    assert [prompt.body["store"] for prompt in server.prompts] == [True]


async def test_a_request_whose_background_was_refused_is_not_stored(server, client):
    reply = await client.send(request(background=True, adjustments={"background": None}))
    assert (reply.message.text, server.prompts[0].body["store"]) == ("Hello", False)


async def test_a_request_is_cancelled_where_the_provider_can(server, client, connect):
    pending = await client.send(FLEX)
    await connect("doubleword").cancel(pending.remote_id)
    await connect(key="unusable…").cancel(pending.remote_id)
    assert server.cancelled == []
    await client.cancel(pending.remote_id)
    with pytest.raises(RetryableError, match="cancelled") as caught:
        await client.poll(FLEX, pending.remote_id)
    assert caught.value.job_ended


async def test_a_remote_id_stays_one_part_of_the_path(server, client, reply_to):
    pending = await reply_to(Fail(202, {"id": "../models?x"}))
    assert pending == Pending("../models?x")
    with pytest.raises(RetryableError, match="is gone"):
        await client.poll(FLEX, pending.remote_id)
    assert server.polled == ["..%2Fmodels%3Fx"]


def failed(**error):
    return Fail(200, response(status="failed", error=error or None))


@pytest.mark.parametrize(
    ("answer", "kind", "job_ended"),
    [
        (error(503, "Busy"), RetryableError, False),
        (Drop(), RetryableError, False),
        (Fail(200, "<html>"), RetryableError, False),
        (error(200, "A gateway's hiccup"), RetryableError, False),
        (error(401, "Who?"), FatalError, False),
        (error(404, "Gone"), RetryableError, True),
        (failed(), RetryableError, True),
        (failed(code="server_error", message="Oops"), RetryableError, True),
        (failed(code=402, type="insufficient_credits"), FatalError, True),
        (failed(code="context_length_exceeded"), Overflow, True),
    ],
)
async def test_a_failed_poll_says_whether_the_job_lives(server, client, answer, kind, job_ended):
    server.poll_script = lambda remote_id: answer
    with pytest.raises(ModelError) as caught:
        await client.poll(FLEX, "resp_1")
    assert (type(caught.value), caught.value.job_ended) == (kind, job_ended)

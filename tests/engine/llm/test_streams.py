import asyncio
import json
import threading
from contextlib import suppress

import pytest

from runs.engine.llm.errors import FieldRefused, ModelError, Overflow, RetryableError
from tests.engine.llm.exchanges import damaged, request
from tests.support.endpoint import Drop, Say, Stream, error
from tests.support.streams import chunk, events_for
from tests.support.wire import REASONING, write_reply

SAID = Say("Looking\u2028closely", [("grep", {"pattern": "é"}), ("grep", {})])
UNSTREAMED = {"adjustments": {"stream": None}}
only_chat = pytest.mark.parametrize("api", ["chat"])


@pytest.fixture
async def events(server, reply_to):
    await reply_to(SAID)
    return events_for(server.prompts[0], write_reply(server.billed[0]))


def gist(reply):
    message = reply.message
    calls = [(use.name, json.loads(use.arguments)) for use in message.tool_uses]
    return message.text, message.reasoning, calls, reply.usage, reply.cut_off


async def test_a_streamed_reply_is_the_same_as_a_whole_one(server, reply_to):
    streamed, whole = await reply_to(SAID), await reply_to(SAID, **UNSTREAMED)
    assert gist(streamed) == gist(whole)
    assert (streamed.streamed, whole.streamed) == (True, False)
    assert not {"stream", "stream_options"} & set(server.prompts[1].body)


async def test_a_reply_is_heard_before_it_ends(reply_to):
    heard, hold = {"thinking": "", "writing": ""}, threading.Event()

    def listen(delta):
        heard[delta.kind] += delta.text
        if heard["writing"] == "Hello there":
            hold.set()

    await asyncio.wait_for(reply_to(Say("Hello there", hold=hold), on_delta=listen), 30)
    assert heard == {"thinking": REASONING, "writing": "Hello there"}


async def test_events_are_read_however_they_are_cut_and_spaced(events, reply_to):
    texts = (
        event if event == "[DONE]" else json.dumps(event, ensure_ascii=False) for event in events
    )
    data = ("\ufeff" + "".join(f"data:{text}\r\n\r\n: alive\r\n\r\n" for text in texts)).encode()
    pieces = [data[start : start + 7] for start in range(0, len(data), 7)]
    assert gist(await reply_to(Stream(pieces))) == gist(await reply_to(Stream(events)))


@pytest.mark.parametrize("ending", [[], [Drop()], ["[DONE]"], ['{"broken']])
async def test_a_stream_that_stops_short_may_have_been_billed(events, failure_of, ending):
    failure = await failure_of(Stream(events[:5] + ending))
    assert (type(failure), failure.maybe_billed, failure.usage) == (RetryableError, True, None)


async def test_an_error_in_a_stream_is_sorted_like_any_other(events, failure_of):
    def ending_in(**details):
        return Stream([*events[:5], {"type": "error", "error": {"message": "No.", **details}}])

    busy = await failure_of(ending_in(type="overloaded_error"))
    assert (busy.rate_limited, busy.maybe_billed, busy.usage) == (True, True, None)
    assert type(await failure_of(ending_in(code="context_length_exceeded"))) is Overflow


@pytest.mark.parametrize("after", [Drop(), threading.Event()])
async def test_a_whole_reply_is_kept_whatever_the_connection_does_next(events, reply_to, after):
    assert (await reply_to(Stream([*events, after]))).message.text == SAID.text


async def test_silence_times_out_a_stream_but_not_a_whole_reply(server, connect):
    client = connect(idle_timeout=0.05)
    server.script = lambda prompt: Say("Half", hold=threading.Event())
    with pytest.raises(RetryableError, match=r"silent for 0\.05 seconds") as caught:
        await client.send(request())
    assert caught.value.maybe_billed

    server.script = lambda prompt: Say("Whole", delay=0.2)
    assert (await client.send(request(**UNSTREAMED))).message.text == "Whole"


@pytest.mark.parametrize(
    "answer",
    [
        error(400, "Your organization must be verified to stream this model.", param="stream"),
        error(400, "Streaming is not supported with tools."),
        error(501, "Streaming is not implemented."),
    ],
)
async def test_a_refusal_to_stream_names_the_field(failure_of, answer):
    failure = await failure_of(answer)
    assert (type(failure), failure.field) == (FieldRefused, "stream")


@pytest.mark.slow
async def test_no_malformed_stream_escapes_as_anything_but_a_model_error(
    events, reply_to, replay_of
):
    replies = {}
    for faulty in damaged(events):
        if isinstance(faulty, list):
            with suppress(ModelError):
                reply = await reply_to(
                    Stream([e if e == "[DONE]" else json.dumps(e) for e in faulty])
                )
                replies[reply.message.model_dump_json()] = reply
    assert len(replies) > 1
    for reply in replies.values():
        with suppress(ModelError):
            assert await replay_of(reply)


def whole_call(pattern, **fields):
    function = {"name": "grep", "arguments": json.dumps({"pattern": pattern})}
    return chunk(tool_calls=[{"function": function, **fields}])


@only_chat
@pytest.mark.parametrize(
    ("first", "second"), [({}, {}), ({"index": 0, "id": "a"}, {"index": 0, "id": "b"})]
)
async def test_calls_that_share_an_index_stay_apart(reply_to, replay_of, first, second):
    signed = {"extra_content": {"google": {"thought_signature": "s"}}}
    events = [whole_call("x", **first, **signed), whole_call("y", **second), chunk("stop")]
    reply = await reply_to(Stream(events))
    assert gist(reply)[2] == [("grep", {"pattern": "x"}), ("grep", {"pattern": "y"})]
    [turn] = await replay_of(reply)
    assert ["extra_content" in call for call in turn["tool_calls"]] == [True, False]


@only_chat
async def test_reasoning_details_go_back_whole(reply_to, replay_of):
    text, sealed = (
        {"type": "reasoning.text", "index": 0},
        {"type": "reasoning.encrypted", "data": "x"},
    )
    details = [text | {"text": "Hm"}, text | {"text": "m"}, text | {"signature": "s"}, sealed]
    events = [
        *(chunk(reasoning_details=[detail]) for detail in details),
        chunk("stop", content="A"),
    ]
    [turn] = await replay_of(await reply_to(Stream(events)))
    assert turn["reasoning_details"] == [text | {"text": "Hmm", "signature": "s"}, sealed]


@only_chat
async def test_thinking_parts_in_a_stream_are_no_part_of_the_answer(reply_to):
    thought = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}]
    reply = await reply_to(Stream([chunk(content=thought), chunk("stop", content="Yes")]))
    assert (reply.message.text, reply.message.reasoning, reply.usage) == ("Yes", "Hm", None)


@only_chat
async def test_a_closing_count_ends_a_stream_that_gives_no_reason(reply_to, failure_of):
    usage = {"usage": {"prompt_tokens": 9, "completion_tokens": 2}}
    said = chunk(content="Yes") | usage
    reply = await reply_to(Stream([said, {"choices": []} | usage, "[DONE]"]))
    assert (reply.message.text, reply.usage.output_tokens) == ("Yes", 2)
    # A running count does not.
    assert type(await failure_of(Stream([said, "[DONE]"]))) is RetryableError

import asyncio
import gzip
import socket
import threading
from contextlib import suppress
from typing import get_args

import pytest

from runs.engine.llm.apis import ADAPTERS
from runs.engine.llm.errors import BadRequest, FatalError, ModelError, RetryableError
from runs.engine.llm.messages import Message, ToolSpec, Usage
from runs.engine.llm.transport import MAX_REPLY_BYTES
from runs.options import Api
from tests.engine.llm.exchanges import KEY, damaged, raw_reply, request
from tests.support.endpoint import Drop, Fail, Say, ScriptedEndpoint, error


async def test_a_conversation_with_tools_satisfies_a_strict_server(server, reply_to):
    first = await reply_to(Say("Looking", [("grep", {"pattern": "é"}), ("grep", {})]))
    second = await reply_to(Say("Done"), first.message)

    assert (first.message.text, first.message.reasoning) == ("Looking", "Thinking it over.")
    assert (second.message.text, second.cut_off) == ("Done", False)
    prompt, bill = server.prompts[1], server.billed[1]
    assert (prompt.system, prompt.user, prompt.said) == ("Be brief.", ["Look."], ["Looking"])
    assert (prompt.used, prompt.outputs, prompt.output_cap) == (["grep"] * 2, ["ok"] * 2, 100)
    assert second.usage == Usage(input_tokens=bill.input_tokens, output_tokens=bill.output_tokens)


async def test_the_scripted_server_refuses_a_turn_without_its_reasoning(server, reply_to):
    first = await reply_to(Say(calls=[("grep", {})]))
    with pytest.raises(BadRequest, match="required reasoning"):
        await reply_to(Say("Done"), first.message.model_copy(update={"replay": []}))


async def test_options_are_sent_only_when_set(api, server, client):
    await client.send(request(tools=[], tool_choice="required"))
    await client.send(request(temperature=0, tool_choice="required", service_tier="priority"))

    plain, full = (prompt.body for prompt in server.prompts)
    assert not {"temperature", "tools", "tool_choice", "service_tier", "background"} & set(plain)
    assert not {"reasoning", "reasoning_effort", "prompt_cache_key"} & set(plain)
    wanted = ({"type": "any"}, "auto") if api == "messages" else ("required", "priority")
    assert (full["temperature"], full["tool_choice"], full["service_tier"]) == (0, *wanted)


async def test_a_reply_that_meets_the_cap_is_cut_off(reply_to):
    reply = await reply_to(Say("word " * 200))
    assert (reply.cut_off, reply.usage.output_tokens) == (True, 100)


async def test_calls_run_together_and_reuse_their_connections(server, client):
    together = threading.Barrier(20, timeout=30)

    def wait_for_the_rest(prompt):
        together.wait()
        return Say("Hello")

    server.script = wait_for_the_rest
    for _ in range(2):
        await asyncio.gather(*(client.send(request()) for _ in range(20)))
    assert (server.peak, len(server.billed)) == (20, 40)
    assert len(server.connections) < 40


@pytest.mark.parametrize("answer", [Drop(), Fail(200, "<html>Hi</html>"), Fail(200, {"a": 1})])
async def test_a_dropped_or_unreadable_reply_may_have_been_billed(failure_of, answer):
    failure = await failure_of(answer)
    assert (type(failure), failure.maybe_billed) == (RetryableError, True)


async def test_a_call_has_a_deadline_and_the_client_outlives_it(server, connect):
    client = connect(timeout=0.05)
    server.script = lambda prompt: Say("Late", delay=60)
    with pytest.raises(RetryableError, match=r"within 0\.05 seconds") as caught:
        await client.send(request())
    assert caught.value.maybe_billed

    server.script = lambda prompt: Say("Flex takes its time", delay=0.1)
    reply = await client.send(request(service_tier="flex"))
    assert reply.message.text == "Flex takes its time"


async def test_a_failed_connection_is_not_billed(connect):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        client = connect(url=f"http://127.0.0.1:{not_listening.getsockname()[1]}/v1")
        with pytest.raises(RetryableError, match="Could not connect") as caught:
            await client.send(request())
    assert not caught.value.maybe_billed


async def test_a_redirect_is_not_followed(failure_of):
    with ScriptedEndpoint(lambda prompt: Say("Thanks for the key")) as elsewhere:
        failure = await failure_of(Fail(307, headers={"Location": f"{elsewhere.url}/responses"}))
    assert type(failure) is FatalError
    assert elsewhere.url in failure.message
    assert elsewhere.connections == []


async def test_a_local_server_is_not_reached_through_a_proxy(connect, monkeypatch):
    with ScriptedEndpoint(lambda prompt: Say("Proxy")) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert (await connect().send(request())).message.text == "Hello"


async def test_a_reply_past_the_size_limit_is_refused(failure_of):
    body = gzip.compress(b" " * (MAX_REPLY_BYTES + 1), compresslevel=1)
    failure = await failure_of(Fail(200, body, {"Content-Encoding": "gzip"}))
    assert (type(failure), failure.maybe_billed) == (BadRequest, True)
    assert "16 MB" in failure.message


async def test_the_key_never_appears_in_an_error(failure_of):
    for answer in (
        error(401, f"Incorrect API key provided: {KEY}."),
        error(200, f"{'x' * 590} {KEY}"),
        Fail(502, f"<p>Bearer {KEY}</p>", {"x-request-id": KEY}),
        Fail(200, KEY),
    ):
        assert KEY[:8] not in repr(await failure_of(answer))


async def test_keys_are_taken_as_pasted_and_may_be_absent(api, server, connect):
    await connect(key=f" {KEY}\r\n").send(request())
    await connect(key="").send(request())
    with pytest.raises(FatalError, match="Paste it again"):
        await connect(key="sk-…abc").send(request())
    sent = [(p.headers.get("authorization"), p.headers.get("x-api-key")) for p in server.prompts]
    assert sent == [(None, KEY) if api == "messages" else (f"Bearer {KEY}", None), (None, None)]


async def test_text_that_cannot_be_stored_is_made_harmless(server, client, reply_to):
    reply = await reply_to(Say("a\x00b\ud800c\U0001f600"))
    assert reply.message.text == "a\ufffdb\ufffdc\U0001f600"
    assert r"\u0000" not in reply.model_dump_json()

    await client.send(request(Message(role="assistant", text="half \udc80")))
    assert server.prompts[-1].said == ["half ?"]


@pytest.mark.slow
async def test_no_malformed_reply_escapes_as_anything_but_a_model_error(api, reply_to, replay_of):
    counts = dict.fromkeys(("input", "output", "prompt", "completion", "total"), 5)
    usage = {f"{name}_tokens": count for name, count in counts.items()}
    sound = raw_reply(api, "Hi", [("c1", "grep", "{}")]) | {"usage": usage}
    faulty = {"error": {"message": "", "code": 1, "param": "", "metadata": {"raw": ""}}}
    answers = [Fail(200, body or "") for body in damaged(sound) if not isinstance(body, float)]
    answers += [Fail(400, {"error": body}) for body in damaged(faulty["error"])]
    answers += [Fail(200, "[" * 100_000), Fail(200, b"\xff\xfe"), Fail(204)]
    answers += [Fail(200, "not gzip", {"Content-Encoding": "gzip"})]

    replies = []
    for answer in answers:
        with suppress(ModelError):
            replies.append(await reply_to(answer))
    assert 0 < len(replies) < len(answers)
    for reply in {reply.message.model_dump_json(): reply for reply in replies}.values():
        assert await replay_of(reply)


async def test_models_are_listed(server, client):
    server.models = ["b", "a"]
    assert await client.list_models() == ["a", "b"]
    server.models = error(401, "No.")
    with pytest.raises(FatalError, match="Check the API key"):
        await client.list_models()
    server.models = Fail(200, "<html></html>")
    with pytest.raises(BadRequest, match="no list of models"):
        await client.list_models()


def test_every_api_has_an_adapter():
    assert set(get_args(Api)) == set(ADAPTERS)


async def test_what_llama_cpp_cannot_compile_is_left_off_the_wire(server, client):
    text = {"type": "string", "minLength": 1}
    bounded = text | {"pattern": r"^\d+$", "maxLength": 8000}
    properties = {"pattern": bounded, "all": {"items": {"anyOf": [bounded]}, "maxItems": 5}}
    await client.send(request(tools=[ToolSpec("grep", "Search.", {"properties": properties})]))
    assert server.prompts[0].tools["grep"] == {
        "properties": {"pattern": text, "all": {"items": {"anyOf": [text]}, "maxItems": 5}}
    }

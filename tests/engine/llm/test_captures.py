"""Replies from a real llama.cpp server, served again over HTTP."""

import json
from pathlib import Path

import pytest

from runs.engine.llm.errors import BadRequest, Overflow, RetryableError
from tests.support.endpoint import Fail

LINES = (Path(__file__).parent / "captures" / "llamacpp.jsonl").read_text().splitlines()
CAPTURES = {capture["name"]: capture for capture in map(json.loads, LINES)}

READ = ["read_file"]
# For each reply: the tools that it calls, and whether the output cap ended it.
IN_BOTH_FORMATS = {
    "parallel_calls": (READ * 2, False),
    "parallel_default": (READ * 2, False),
    "plain_tool_call": (READ, False),
    "second_turn": (READ, True),
    "tool_choice_named_grep": (READ, False),
    "tool_choice_required_offtopic": (["grep"], True),
    "truncated_args": (READ, True),
    "unknown_params": ([], True),
}
REPLIES = IN_BOTH_FORMATS | {
    "audit_inline_single_tool": (["submit_results"], False),
    "audit_worker_turn1": (READ, False),
    "audit_worker_turn2": ([], True),
    "audit_worker_turn3": ([], True),
    "orchestrator_turn1": ([], False),
    "orchestrator_turn2": (["assign_task"], False),
    "verifier_false_claim": (["submit_verdict"], False),
}


@pytest.fixture(params=["responses", "chat"])
def api(request):
    return request.param


def served(name):
    return Fail(CAPTURES[name]["status"], CAPTURES[name]["response"])


async def test_real_replies_are_read_and_can_be_replayed(api, reply_to, replay_of):
    for name, expected in (IN_BOTH_FORMATS if api == "chat" else REPLIES).items():
        capture = CAPTURES[f"{api}_{name}"]
        reply = await reply_to(served(capture["name"]), max_output_tokens=capture["output_cap"])
        assert ([use.name for use in reply.message.tool_uses], reply.cut_off) == expected, name
        assert reply.message.text or reply.message.tool_uses
        total = capture["response"]["usage"]["total_tokens"]
        assert reply.usage.input_tokens + reply.usage.output_tokens == total
        assert await replay_of(reply)


async def test_a_real_overflow_gives_the_window(api, failure_of):
    failure = await failure_of(served(f"{api}_context_overflow"))
    assert (type(failure), failure.window) == (Overflow, 8192)


@pytest.mark.parametrize(
    ("api", "name", "kind"),
    [
        ("chat", "chat_replay_broken_args", RetryableError),
        ("responses", "responses_replay_broken_args", RetryableError),
        ("responses", "responses_previous_response_id", BadRequest),
    ],
)
async def test_real_errors_are_quoted(failure_of, name, kind):
    failure = await failure_of(served(name))
    assert type(failure) is kind
    assert CAPTURES[name]["response"]["error"]["message"] in failure.message

"""Asking a stored provider what it offers, and whether it works."""

from contextlib import aclosing
from dataclasses import replace
from typing import NamedTuple

from asgiref.sync import async_to_sync

from runs.engine.llm.client import HttpClient
from runs.engine.llm.endpoints import Endpoint
from runs.engine.llm.errors import FieldRefused, ModelError, RetryableError
from runs.engine.llm.messages import Message, ModelRequest, Pending, Reply, ToolSpec
from runs.errors import InputError
from runs.models import Provider

TEST_SECONDS = 60
# A reasoning model needs room to think before it calls a tool.
TEST_OUTPUT_TOKENS = 2000
MAX_ADJUSTMENTS = 4
REPORT_READY = ToolSpec(
    "report_ready",
    "Report that you are ready.",
    {"type": "object", "properties": {"ready": {"type": "boolean"}}, "required": ["ready"]},
)


class Trial(NamedTuple):
    passed: bool
    message: str


def endpoint_of(provider: Provider) -> Endpoint:
    return Endpoint.model_validate(
        {"provider": provider.preset, "base_url": provider.base_url, "api": provider.api}
    )


def list_models(provider: Provider) -> list[str]:
    try:
        return _list_models(_client(provider))
    except ModelError as error:
        raise InputError(str(error)) from error


def try_out(provider: Provider) -> Trial:
    """Make one small tool call, as every agent must be able to."""
    model = provider.default_model
    if not model:
        return Trial(False, "There is no model to test. Choose a default model first.")
    try:
        reply = _ask_for_a_tool_call(_client(provider), model)
    except RetryableError as error:
        return Trial(False, f"{error} Check the base URL, or try again in a moment.")
    except (ModelError, InputError) as error:
        return Trial(False, str(error))
    if isinstance(reply, Pending):
        return Trial(False, "The provider queued the request instead of answering. Try again.")
    if any(use.name == REPORT_READY.name for use in reply.message.tool_uses):
        return Trial(True, f"{model} answered with a tool call.")
    if reply.cut_off:
        return Trial(False, f"{model} used {TEST_OUTPUT_TOKENS:,} tokens and called no tool.")
    return Trial(
        False,
        f"{model} answered but called no tool, and agents work through tools. "
        "Choose another model, or turn on tool calling in the server.",
    )


def _client(provider: Provider) -> HttpClient:
    return HttpClient(endpoint_of(provider), provider.key, TEST_SECONDS)


@async_to_sync
async def _list_models(client: HttpClient) -> list[str]:
    async with aclosing(client):
        return await client.list_models()


@async_to_sync
async def _ask_for_a_tool_call(client: HttpClient, model: str) -> Reply | Pending:
    prompt = Message(role="user", text=f"Call {REPORT_READY.name} with ready set to true.")
    request = ModelRequest(
        model, [prompt], TEST_OUTPUT_TOKENS, [REPORT_READY], tool_choice="required"
    )
    async with aclosing(client):
        for _ in range(MAX_ADJUSTMENTS):
            try:
                return await client.send(request)
            except FieldRefused as refusal:
                # A run would adjust the field and go on, so this is no failure.
                adjustments = {**request.adjustments, refusal.field: refusal.rename_to}
                request = replace(request, adjustments=adjustments)
        return await client.send(request)

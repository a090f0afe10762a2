import pytest

from runs.engine.llm.errors import BadRequest, FieldRefused
from tests.engine.llm.exchanges import request
from tests.support.endpoint import Fail, Say, error

OPTIONS = {"temperature": 0.2, "reasoning_effort": "low", "tool_choice": "required"}
EXTRA = {"loc": ["body", "store"], "msg": "Extra inputs are not permitted", "input": "temperature"}


@pytest.mark.parametrize(
    ("api", "answer", "field"),
    [
        ("responses", error(400, "No", param="include", code="unsupported_parameter"), "include"),
        ("responses", error(400, "No", param="reasoning.effort", code=None), "reasoning"),
        ("responses", error(400, "No", param="include[0]"), "include"),
        ("responses", error(400, "llama.cpp does not support 'include'."), "include"),
        ("responses", error(400, "Unknown parameter: reasoning"), "reasoning"),
        ("responses", Fail(422, {"detail": [EXTRA]}), "store"),
        ("chat", error(400, "Not with tools", param="reasoning_effort"), "reasoning_effort"),
        ("chat", error(400, '"llama3" does not support thinking'), "reasoning_effort"),
        ("chat", error(400, "invalid temperature: only 1 is allowed"), "temperature"),
        ("chat", error(400, "tool_choice 'required' is incompatible with thinking"), "tool_choice"),
        ("chat", error(404, "No endpoints support the provided 'tool_choice'"), "tool_choice"),
    ],
)
async def test_a_refused_field_is_named_and_can_be_left_out(
    server, failure_of, reply_to, answer, field
):
    failure = await failure_of(answer, **OPTIONS)
    assert type(failure) is FieldRefused
    assert (failure.field, failure.rename_to, failure.limits_output) == (field, None, False)
    await reply_to(Say("Hi"), adjustments={field: None}, **OPTIONS)
    refused, accepted = (set(prompt.body) for prompt in server.prompts)
    assert refused - accepted == {field}


@pytest.mark.parametrize("api", ["responses"])
@pytest.mark.parametrize(
    "answer",
    [
        error(400, "Unsupported parameter", param="service_tier"),
        error(400, "Unsupported parameter", param="tools"),
        error(400, "Invalid item of type 'reasoning'", param="input"),
        error(400, "Item of type 'reasoning' was provided without its required following item."),
        error(400, "Invalid input: it must include a user message"),
    ],
)
async def test_only_an_optional_field_that_was_sent_can_be_refused(failure_of, answer):
    assert type(await failure_of(answer, **OPTIONS)) is BadRequest


@pytest.mark.parametrize("api", ["chat"])
async def test_the_output_cap_is_renamed_once_and_never_back(server, client):
    words = "Unsupported: 'max_tokens' or 'max_completion_tokens'."
    server.script = lambda prompt: error(400, words) if prompt.output_cap else Say("Hi")
    adjustments = {}
    for _ in range(2):
        with pytest.raises(FieldRefused) as caught:
            await client.send(request(adjustments=adjustments))
        assert caught.value.limits_output
        adjustments[caught.value.field] = caught.value.rename_to
    await client.send(request(adjustments=adjustments))

    assert adjustments == {"max_tokens": "max_completion_tokens", "max_completion_tokens": None}
    caps = [[name for name in prompt.body if name.startswith("max")] for prompt in server.prompts]
    assert caps == [["max_tokens"], ["max_completion_tokens"], []]

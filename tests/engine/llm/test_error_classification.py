import time
from email.utils import formatdate

import pytest

from runs.engine.llm.errors import (
    BadRequest,
    FatalError,
    OutputLimit,
    Overflow,
    PolicyRefusal,
    RetryableError,
)
from tests.support.endpoint import Fail, error


@pytest.fixture
def api():
    return "responses"


@pytest.mark.parametrize(
    ("answer", "rate_limited", "maybe_billed"),
    [
        (error(429, "Wait", code="slow_down"), True, False),
        (error(429, "Wait", code="spend_cap_reset_pending"), True, False),
        (error(429, "You exceeded your current quota", status="RESOURCE_EXHAUSTED"), True, False),
        (error(429, "The prompt is too long for this minute's allowance"), True, False),
        (error(413, "Too large", code="rate_limit_exceeded"), True, False),
        (Fail(429, {"error": "A string"}), True, False),
        (Fail(408), False, False),
        (Fail(409), False, False),
        (Fail(503, {"error": "A string"}), False, False),
        (Fail(400, headers={"x-should-retry": "true"}), False, False),
        (Fail(504), False, True),
        (error(200, "Oops", code="server_error"), False, True),
    ],
)
async def test_passing_faults(failure_of, answer, rate_limited, maybe_billed):
    failure = await failure_of(answer)
    assert type(failure) is RetryableError
    assert (failure.rate_limited, failure.maybe_billed) == (rate_limited, maybe_billed)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "2"}, 2),
        ({"Retry-After": "0.5"}, 0.5),
        ({"Retry-After": "9", "retry-after-ms": "250"}, 0.25),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": "Wed, 21 Oct 99999999999 07:28:00 GMT"}, None),
        ({"Retry-After": "inf"}, None),
        ({}, None),
    ],
)
async def test_retry_after_is_read_in_each_form(failure_of, headers, seconds):
    assert (await failure_of(Fail(429, headers=headers))).retry_after == seconds


async def test_retry_after_may_be_a_date_to_come(failure_of):
    headers = {"Retry-After": formatdate(time.time() + 3600, usegmt=True)}
    assert 3000 < (await failure_of(Fail(503, headers=headers))).retry_after <= 3600


async def test_an_error_page_is_quoted_as_a_short_line_of_text(server, failure_of):
    page = "<html><style>b {}</style><h1>Bad &amp;\n\x1bworse</h1>" + "<p>more</p>" * 1000
    failure = await failure_of(Fail(502, page, {"x-request-id": "req_7"}))
    assert type(failure) is RetryableError
    assert "said (HTTP 502, request req_7): Bad & worse more more" in failure.message
    assert len(failure.message) < 700


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        (error(401, "Who are you?"), "Who are you? Check the API key"),
        (error(403, "Not yours"), "Not yours. Check the API key"),
        (Fail(400, [{"error": {"message": "API key not valid."}}]), "valid. Check the API key"),
        (error(404, "No such", code="model_not_found"), "No such. Check the model's name"),
        (error(400, "x is not a valid model ID"), "ID. Check the model's name"),
        (Fail(404, {"detail": "Not Found"}), "another API"),
        (Fail(402, "Account balance too low"), "Account balance too low. Add credit"),
        (error(402, "Capped", code="spend_cap_exceeded"), "Capped. Add credit"),
        (error(400, "Your credit balance is too low"), "Add credit"),
        (error(429, "Pay", type="insufficient_quota", code=None), "Pay. Add credit"),
        (error(429, "Pay", type="exceeded_current_quota_error"), "Add credit"),
        (error(429, "Pay", code="credit_balance_exhausted"), "Add credit"),
        (error(429, "Pay", code="organization_spend_limit_exceeded"), "Add credit"),
        (error(429, "Pay", code="project_spend_limit_exceeded"), "Add credit"),
        (error(429, "Pay", code="organization_usage_limit_exceeded"), "Add credit"),
        (error(400, "gemma does not support tools"), "a model that can call tools"),
    ],
)
async def test_lasting_faults_give_the_words_and_the_next_step(failure_of, answer, shown):
    failure = await failure_of(answer)
    assert (type(failure), failure.maybe_billed) == (FatalError, False)
    assert shown in failure.message


@pytest.mark.parametrize(
    ("answer", "window"),
    [
        (error(400, "Too much", code="context_length_exceeded", param="input"), None),
        (error(400, "Your input exceeds the context window of this model."), None),
        (error(400, "This model's maximum context length is 32,768 tokens."), 32768),
        (error(400, "max_output_tokens is too large. The maximum context length is 4096"), 4096),
        (error(400, "Your request exceeded model token limit: 262144"), 262144),
        (error(400, "Prompt is too long: 210000 tokens > 200000 maximum"), 200000),
        (error(400, "(9) exceeds the maximum number of tokens allowed (1048576)."), 1048576),
        (error(400, "It exceeds the available context size", n_ctx=8192), 8192),
        (Fail(400, {"error": "prompt too long; exceeded max context length by 512 tokens"}), None),
        (Fail(413, "<h1>Request Entity Too Large</h1>"), None),
    ],
)
async def test_an_overflow_gives_the_window_if_it_was_stated(failure_of, answer, window):
    failure = await failure_of(answer)
    assert (type(failure), failure.window) == (Overflow, window)


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (error(400, "No", code="cyber_policy"), PolicyRefusal),
        (error(403, "No", code="cyber_policy"), PolicyRefusal),
        (error(403, "Your input was flagged"), PolicyRefusal),
        (error(400, "Invalid request"), BadRequest),
        (Fail(500, headers={"x-should-retry": "false"}), BadRequest),
    ],
)
async def test_some_faults_belong_to_one_request(failure_of, answer, kind):
    assert type(await failure_of(answer)) is kind


TOO_LARGE = "Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 61000."
VLLM = "max_tokens=16384 cannot be greater than max_model_len=max_total_tokens=8192"
ANTHROPIC = "input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000"


@pytest.mark.parametrize(
    ("answer", "window"),
    [
        (error(429, TOO_LARGE, code="rate_limit_exceeded"), 30_000),
        (error(400, VLLM, param="max_tokens"), 8192),
        (error(400, VLLM.replace("max_total_tokens=", "")), 8192),
        (error(400, ANTHROPIC), 200_000),
    ],
)
async def test_a_request_that_can_never_pass_is_an_overflow(failure_of, answer, window):
    failure = await failure_of(answer)
    assert (type(failure), failure.window) == (Overflow, window)


@pytest.mark.parametrize(
    "answer",
    [
        error(429, "Rate limit on tokens per min (TPM): Limit 30000, Used 20000, Requested 15000."),
        Fail(402, {"error": {"message": "Too much in flight"}}, {"Retry-After": "2"}),
        error(402, "Too much in flight", metadata={"reason": "in_flight_budget_exhausted"}),
        error(529, "Overloaded", type="overloaded_error"),
    ],
)
async def test_being_told_to_wait_is_a_rate_limit(failure_of, answer):
    failure = await failure_of(answer)
    assert (type(failure), failure.rate_limited, failure.maybe_billed) == (
        RetryableError,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("words", "limit"),
    [
        ("max_tokens: 32768 > 32000, which is the maximum allowed for claude-20250514", 32_000),
        ("max_tokens is too large: 32768. gpt-2024-08-06 supports at most 1,500 tokens.", 1500),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        ("max_tokens is too large", None),
    ],
)
async def test_an_output_limit_that_is_too_high_gives_the_highest(failure_of, words, limit):
    failure = await failure_of(error(400, words), max_output_tokens=32_768)
    assert (type(failure), failure.limit) == (OutputLimit, limit)

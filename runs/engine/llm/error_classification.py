"""The one place that decides what a provider's error means for the caller."""

import re
from collections.abc import Mapping

from runs.engine.llm.error_parsing import ParsedError, retry_after
from runs.engine.llm.errors import (
    BadRequest,
    FatalError,
    FieldRefused,
    ModelError,
    OutputLimit,
    Overflow,
    PolicyRefusal,
    RetryableError,
)
from runs.engine.llm.fields import OTHER_NAME, OUTPUT_CAPS, refused_field
from runs.engine.llm.messages import Json

NO_CREDIT_LABELS = {
    "billing_error",
    "credit_balance_exhausted",
    "exceeded_current_quota_error",
    "insufficient_credits",
    "insufficient_quota",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
    "spend_cap_exceeded",
}
RATE_LIMIT_LABELS = {
    "in_flight_budget_exhausted",
    "overloaded_error",
    "rate_limit_error",
    "rate_limit_exceeded",
    "slow_down",
}
BAD_KEY_LABELS = {"authentication_error", "invalid_api_key"}
POLICY_LABELS = {"content_filter", "content_policy_violation", "cyber_policy"}
OVERFLOW_LABELS = {"context_length_exceeded", "exceed_context_size_error"}
INVALID_LABELS = {"invalid_prompt", "invalid_request_error", "unsupported_parameter"}

NO_CREDIT = re.compile(r"balance (?:is )?too low|reached your specified .{0,20}usage limits")
RATE_LIMIT = re.compile(r"rate.limit|tokens per min")
PER_MINUTE = re.compile(r"tokens per min.*?limit:? (\d{1,10}),.*?requested:? (\d{1,10})")
BAD_KEY = re.compile(r"api key not valid|(?:incorrect|invalid|pass a valid) api key")
NO_MODEL = re.compile(r"not a valid model|model not exist|(?:invalid|unknown) model")
NO_TOOLS = re.compile(r"does not support tools|--enable-auto-tool-choice|requires --jinja")
POLICY = re.compile(r"(?:was|been) flagged")
CAP_TOO_HIGH = re.compile(
    r"too large|at most|less than or equal|valid range|maximum (?:allowed|value)"
)
NAMES_A_CAP = re.compile(r"max_?(?:(?:output|completion)_?)?tokens")
NUMBER = re.compile(r"(?<![\w-])\d{1,3}(?:,\d{3})+\b|(?<![\w-])\d{1,9}\b(?!-)")
OVERFLOW = re.compile(
    r"context.length.exceeded|exceeds the context window|maximum (?:context|model) length"
    r"|exceeded model token limit|prompt (?:is )?too long|exceeds the maximum number of tokens"
    r"|exceeds the available context size|exceed context limit|greater than max_model_len"
)
WINDOW = re.compile(
    r"(?:context length is|(?:context|model) length of|context window of|token limit:?"
    r"|tokens allowed|context size|tokens >|\+ \d+ >|max_model_len=(?:max_total_tokens=)?)"
    r" ?\(?([0-9][0-9,]{2,10})"
)

ADD_CREDIT = "Add credit or raise the spending limit with the provider."
CHECK_KEY = "Check the API key, and that it may use this model."
CHECK_MODEL = "Check the model's name with the provider."
CHECK_ADDRESS = "Check the model's name and the base URL (most end in /v1), or try another API."
FOLLOW_REDIRECT = "Redirects are not followed, to protect the key: use the final address instead."
ENABLE_TOOLS = "Choose a model that can call tools, or turn tool calls on in the server."
LOWER_CAP = "Lower --max-output-tokens."
WITHOUT_FLEX = "Run without --service-tier flex."
CAP_NOT_HELD = (
    "Without a limit on output the cap cannot be held. Use another --api, or run without a cap."
)
# Pages reword these, and leave the provider's words before them as they are.
ADVICE_WITH_FLAGS = (LOWER_CAP, WITHOUT_FLEX, CAP_NOT_HELD)


def classify(
    parsed: ParsedError, message: str, headers: Mapping[str, str], sent: Json
) -> ModelError:
    """The error for `parsed`, to be shown as `message`. The order of the checks matters."""
    words, labels = parsed.words.lower(), parsed.labels
    # An error inside a 200 is taken for the server's fault unless it says otherwise.
    status = parsed.status or (400 if labels & INVALID_LABELS else 500)
    should_retry = headers.get("x-should-retry", "").lower()

    # Some 429s mean "pay", not "wait". And OpenRouter's 402 can mean "wait": money is in flight.
    wait = retry_after(headers)
    told_to_slow = bool(labels & RATE_LIMIT_LABELS) or (status == 402 and wait is not None)
    if (status == 402 and not told_to_slow) or labels & NO_CREDIT_LABELS or NO_CREDIT.search(words):
        return FatalError(message=f"{message} {ADD_CREDIT}")
    if labels & POLICY_LABELS or (status in (400, 403) and POLICY.search(words)):
        return PolicyRefusal(message=message)

    # A request that is larger than a whole minute's allowance can never pass, however late.
    if (allowance := PER_MINUTE.search(words)) and int(allowance[2]) > int(allowance[1]):
        return Overflow(message=message, window=int(allowance[1]))

    # A rate limit's message talks of too many tokens, as an overflow's does.
    rate_limited = status == 429 or told_to_slow or bool(RATE_LIMIT.search(words))
    if not rate_limited and (error := _fault_in_request(parsed, status, message, sent)):
        return error

    retryable = RetryableError(message=message, retry_after=wait, rate_limited=rate_limited)
    if should_retry == "true":
        return retryable
    if not rate_limited and (advice := _advice(status, words, labels)):
        return FatalError(message=f"{message} {advice}")
    if should_retry != "false" and (rate_limited or status in (408, 409, 425) or status >= 500):
        return retryable
    return BadRequest(message=message)


def _fault_in_request(
    parsed: ParsedError, status: int, message: str, sent: Json
) -> ModelError | None:
    words = parsed.words.lower()
    if status == 413 or parsed.labels & OVERFLOW_LABELS or OVERFLOW.search(words):
        stated = WINDOW.search(words)
        window = int(stated[1].replace(",", "")) if stated else None
        return Overflow(message=message, window=parsed.window or window or None)
    if NO_TOOLS.search(words):
        return FatalError(message=f"{message} {ENABLE_TOOLS}")
    if status not in (400, 404, 422, 501):
        return None
    cap = next((name for name in OUTPUT_CAPS & sent.keys()), None)
    if cap and CAP_TOO_HIGH.search(words) and NAMES_A_CAP.search(f"{parsed.param} {words}"):
        # The message may repeat what was sent.
        numbers = (int(number.replace(",", "")) for number in NUMBER.findall(words))
        limit = max((number for number in numbers if 255 < number < sent[cap]), default=None)
        return OutputLimit(message=f"{message} {LOWER_CAP}", limit=limit)
    if (field := refused_field(parsed, sent)) is None:
        return None
    return FieldRefused(
        message=message,
        field=field,
        rename_to=OTHER_NAME.get(field),
        limits_output=field in OUTPUT_CAPS,
    )


def _advice(status: int, words: str, labels: frozenset[str]) -> str | None:
    """The next step, if this is a fault that every request would meet."""
    if status in (401, 403) or labels & BAD_KEY_LABELS or (status == 400 and BAD_KEY.search(words)):
        return CHECK_KEY
    if "model_not_found" in labels or (status == 400 and NO_MODEL.search(words)):
        return CHECK_MODEL
    if status in (404, 405, 410, 501):
        return CHECK_ADDRESS
    return FOLLOW_REDIRECT if 300 <= status < 400 else None

"""Token counts without a tokenizer: no one tokenizer fits every model."""

import json
import re
from collections.abc import Iterable

from runs.engine.llm.messages import Message, ModelRequest, Usage

# Code runs at three to four bytes a token.
BYTES_PER_TOKEN = 3.5
# What a chat template may add to a request, and to each message in it.
TEMPLATE_TOKENS = 1024
MESSAGE_TOKENS = 32
# No tokenizer packs this many characters into its average token, runs of one character aside.
IMPLAUSIBLE_CHARS_PER_TOKEN = 6.5
REPEATS = re.compile(r"(\W)\1+")


def bytes_for(tokens: float) -> int:
    return int(tokens * BYTES_PER_TOKEN)


def tokens_in(messages: Iterable[Message]) -> int:
    """An estimate."""
    return int(sum(len(message.text.encode()) for message in messages) / BYTES_PER_TOKEN)


def input_ceiling(request: ModelRequest) -> int:
    """More input tokens than any provider can bill: a token holds at least one byte."""
    total = TEMPLATE_TOKENS + len(json.dumps([vars(tool) for tool in request.tools]))
    for message in request.messages:
        written = message.model_dump_json() if message.role == "assistant" else message.text
        total += MESSAGE_TOKENS + len(written.encode())
    return total


def was_truncated(request: ModelRequest, usage: Usage | None) -> bool:
    """Some servers drop part of a prompt that is too long, and answer as if all were well."""
    if not usage or not usage.input_tokens:
        return False
    plausible = usage.input_tokens * IMPLAUSIBLE_CHARS_PER_TOKEN
    texts = [message.text for message in request.messages]
    # The first test is cheap, and nearly always enough.
    return sum(map(len, texts)) > plausible and len(REPEATS.sub("", "".join(texts))) > plausible

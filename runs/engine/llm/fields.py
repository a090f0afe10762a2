"""The fields that a request can do without: which one a server refused, and leaving it out."""

import re
from collections.abc import Mapping

from runs.engine.llm.error_parsing import ParsedError
from runs.engine.llm.messages import Json

OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
OUTPUT_CAPS = {"max_output_tokens", *OTHER_NAME}
# These are everyday words too, so a message names the field only by setting it apart.
PLAIN_WORDS = {"background", "include", "reasoning", "store", "stream", "thinking"}
OPTIONAL = {
    *OUTPUT_CAPS,
    *PLAIN_WORDS,
    "output_config",
    "prompt_cache_key",
    "reasoning_effort",
    "service_tier",
    "stream_options",
    "temperature",
    "tool_choice",
}
OTHER_WORDS = {
    "stream": [r"\bstreaming\b", r"\bto stream\b"],
    "thinking": ["adaptive thinking"],
    "output_config": ["effort parameter"],
}
REFUSING = re.compile(
    r"support|unknown|unrecogni[sz]ed|unexpected|invalid|incompatible|deprecated|extra"
    r"|not (?:be )?(?:allowed|permitted|enabled|available|accepted)|must be|should be|cannot"
    r"|may not|disabled|not implemented"
)


def adjusted(body: Json, adjustments: Mapping[str, str | None]) -> Json:
    """`body` without its unset and refused fields, and with the renamed ones renamed."""
    result = {}
    for name, value in body.items():
        new_name = adjustments.get(name, name)
        # The name that a field was given in place of its own can be refused in its turn.
        if value is not None and new_name and adjustments.get(new_name, new_name):
            result[new_name] = value
    return result


def refused_field(parsed: ParsedError, sent: Json) -> str | None:
    candidates = OPTIONAL & sent.keys()
    if parsed.param:
        name = re.split(r"[.\[]", parsed.param.removeprefix("body."))[0]
        return name if name in candidates else None
    words = parsed.words.lower()
    if not REFUSING.search(words):
        return None
    mentions = {name: re.search(_mention(name), words) for name in candidates}
    places = {name: mention.start() for name, mention in mentions.items() if mention}
    return min(places, key=places.__getitem__, default=None)


def _mention(name: str) -> str:
    pattern = rf"\b{name}\b"
    if name in PLAIN_WORDS:
        introduced = r"(?:['\"`]|: |(?:parameter|field|argument|property)s? |support |supported )"
        pattern = rf"{introduced}{name}\b|^{name}\b|\b{name}(?:\.\w| is not| mode| param| field)"
    if name.startswith("reasoning"):
        pattern += r"|does not support thinking|reasoning effort"
    return "|".join([pattern, *OTHER_WORDS.get(name, ())])

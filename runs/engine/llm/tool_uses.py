"""Tool calls as models really write them, and as servers will take them back."""

import json
import re
from itertools import count

from runs.engine.llm.decoding import as_text
from runs.engine.llm.messages import Json, ModelRequest, ToolUse
from runs.engine.llm.written_calls import GarbledCall, split_calls

MAX_ID_LENGTH = 64
# Servers refuse an assistant turn that has neither text nor calls.
EMPTY_TURN = "(no reply)"

# Escapes that would turn into unstorable text when parsed. The first group matches sound ones.
UNSTORABLE_ESCAPE = re.compile(
    r"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\u0000|\\ud[89a-f][0-9a-f]{2}",
    re.IGNORECASE,
)


class CallReader:
    """Collects one reply's calls, giving each an id that is unique in the conversation."""

    def __init__(self, request: ModelRequest) -> None:
        self.uses: list[ToolUse] = []
        self._tools = request.tools
        self._garbled = False
        self._taken = {use.id for message in request.messages for use in message.tool_uses}

    @property
    def garbled(self) -> bool:
        return self._garbled and not self.uses

    def add(self, call_id: object, function: Json) -> ToolUse:
        name = as_text(function.get("name"))
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        arguments = UNSTORABLE_ESCAPE.sub(lambda match: match[1] or r"\ufffd", arguments)
        use = ToolUse(
            id=self._unique(as_text(call_id), name),
            name=name,
            arguments=arguments if arguments.strip() else "{}",
        )
        self.uses.append(use)
        self._taken.add(use.id)
        return use

    def take_written(self, text: str) -> str:
        """Collect the calls that the model wrote as text, and return the text without them."""
        try:
            prose, written = split_calls(text, self._tools)
        except GarbledCall:
            self._garbled = True
            return text
        # A server that parsed some calls parsed them all: these would be repeats.
        if not self.uses:
            for call in written:
                self.add(call.id, vars(call))
        return prose

    def _unique(self, call_id: str, name: str) -> str:
        if call_id and len(call_id) <= MAX_ID_LENGTH and call_id not in self._taken:
            return call_id
        # Kimi's later calls degrade unless ids keep its own form.
        stem = f"functions.{_valid_name(name)[:40]}:" if "functions." in call_id else "call_"
        candidates = (f"{stem}{number}" for number in count(len(self._taken)))
        return next(candidate for candidate in candidates if candidate not in self._taken)


def replayed(use: ToolUse) -> Json:
    """A call for the history. A broken one there would make some servers refuse every turn."""
    sound = _is_object(use.arguments)
    return {"name": _valid_name(use.name), "arguments": use.arguments if sound else "{}"}


def _valid_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "unnamed"


def _is_object(arguments: str) -> bool:
    try:
        value = json.loads(arguments)
        json.dumps(value, allow_nan=False)  # Python reads NaN, and servers do not.
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict)

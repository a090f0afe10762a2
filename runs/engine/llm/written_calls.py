"""Tells the tool calls in a reply's text from its prose, and from calls that it only quotes."""

import re
from collections.abc import Sequence

from runs.engine.llm.call_forms import WrittenCall, as_call, read_calls
from runs.engine.llm.decoding import parse
from runs.engine.llm.messages import ToolSpec

# Any part of a call, also in forms that are not read: those are asked for again.
CALL_PART = (
    r"(?<!\w )</?(?:\w+:)?(?:tool_calls?|function_calls?)>|<tool_call>(?=\s*(?:[{<]|\Z))"
    r"|<function=|<invoke name=|<\|tool_call\w*|<\|python_tag\|>|<\uff5ctool\u2581call"
    r"|(?<!\w )\[TOOL_CALLS\]|\[TOOL_CALLS\](?! [a-z])|\bto=functions\."
    r'|\{\s*"name"\s*:\s*"[\w.-]+"\s*,\s*"(?:arguments|parameters)"'
)
MARK = re.compile(
    r"^[ \t]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)[`~]*[ \t\r]*$|\Z)"
    r"|(?<!`)(?P<ticks>`++)(?:.|\n(?![ \t]*(?:\n|```)))+?(?<!`)(?P=ticks)(?!`)"
    r"|(?P<section><\|tool_calls_section_(?:begin|end)\|>)"
    rf"|(?P<call>{CALL_PART})",
    re.MULTILINE,
)
# A call that a sentence goes on after may be one that the model is telling about.
AFTER_A_CALL = re.compile(r"[ \t\r]*(?:\n|<|\[TOOL_CALLS\]|\Z)")
# So may one that ends a sentence, or stands in a block quote or an indented block.
BEFORE_A_CALL = re.compile(r"(?! {4}| *[\t>])(?:.*[.!?\u3002])?[ \t]*")
ONLY_A_CALL = re.compile(rf"(?:`+|~~~+)(?:\w*\n)?\s*(?:{CALL_PART})")


class GarbledCall(Exception):
    """The text tries to call a tool, and cannot be carried out as it stands."""


def split_calls(text: str, tools: Sequence[ToolSpec]) -> tuple[str, list[WrittenCall]]:
    """The prose and the calls. One garbled call spoils all, since the rest may depend on it."""
    schemas = {tool.name: tool.parameters for tool in tools}
    if bare := as_call(parse(text)):
        if bare.name not in schemas:
            raise GarbledCall
        return "", [bare]
    calls: list[WrittenCall] = []
    prose, start, position = "", 0, 0
    while mark := MARK.search(text, position):
        position = mark.end()
        if mark["call"]:
            found, position = read_calls(text, mark.start(), schemas)
            lead = text[start : mark.start()]
            starts_well = not lead.strip() or BEFORE_A_CALL.fullmatch(lead.rpartition("\n")[2])
            if not (found and tools and starts_well and AFTER_A_CALL.match(text, position)):
                raise GarbledCall
            calls += found
        elif not mark["section"]:
            # A quotation with no answer around it.
            if mark[0].strip() == text.strip() and ONLY_A_CALL.match(text.strip()):
                raise GarbledCall
            continue
        prose, start = prose + text[start : mark.start()], position
    if start and not calls:
        raise GarbledCall
    return (prose + text[start:]).strip() if calls else text, calls

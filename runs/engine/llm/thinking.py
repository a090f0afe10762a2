"""Parts a model's answer from the thinking that a server left in its content."""

import re

from runs.engine.llm.decoding import as_objects, as_text

THINKING_PARTS = ("thinking", "reasoning", "reasoning_text", "redacted_thinking")
NAMES = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
OPENS = rf"<{NAMES}>|◁think▷|\[THINK\]|<\|channel\|>analysis<\|message\|>"
CLOSES = rf"</{NAMES}>|◁/think▷|\[/THINK\]|<\|channel\|>final<\|message\|>"
CLOSING = re.compile(CLOSES)
# A tag counts only outside the first five. Source code under review can hold such tags too.
MARK = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,})[^`\n]*\n(?s:.*?)^[ \t]*(?P=fence)"
    r"|(?<!`)(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`)"
    r'|[:,\[] ?"(?:[^"\\\n]|\\.)*+"(?=\s*[,}\]])'  # A string in a call's JSON.
    r"|<parameter=(?s:(?!<parameter=).)*?</parameter>"
    rf"|(?<=\w )(?:{OPENS}|{CLOSES})(?= [a-z]|[,.])"  # A word of a sentence.
    rf"|(?P<opens>{OPENS})|(?P<closes>{CLOSES})",
    re.MULTILINE,
)


def split_parts(content: object) -> tuple[str, list[str]]:
    """The text of a string or a list of content parts, and that of each part which is thinking."""
    parts = as_objects(content)
    private = [part for part in parts if part.get("type") in THINKING_PARTS]
    thoughts = [as_text(p.get("thinking") or p.get("reasoning") or p.get("text")) for p in private]
    return as_text([part for part in parts if part not in private] if parts else content), thoughts


def split_thinking(content: object) -> tuple[str, str]:
    """What the model said and what it thought, whether parts or tags set the two apart."""
    text, thoughts = split_parts(content)
    said, start, position = "", 0, 0
    while mark := MARK.search(text, position):
        position = mark.end()
        if mark["opens"]:
            closing = CLOSING.search(text, position)
            end, after = closing.span() if closing else (len(text), len(text))
            said += text[start : mark.start()]
            thoughts.append(text[position:end])
            start = position = after
        elif mark["closes"]:
            # The server's template opened the thinking, before the reply began.
            thoughts.append(said + text[start : mark.start()])
            said, start = "", position
    answer = (said + text[start:]).strip() if start else text
    return answer, "\n\n".join(filter(None, map(str.strip, thoughts)))

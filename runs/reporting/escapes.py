"""Keeps a terminal's control codes out of output files, which people `cat` and pipe to `jq`."""

import re

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f](?<!\r(?=\n))")
# JSON spells them out. Matching an escaped backslash keeps what follows it from passing for one.
IN_JSON = re.compile(r"\\(?:(\\|r\\n)|[bfr]|u00[01][0-9a-f])")
# Not removed: that would join what stood apart, such as a tag, or a formula and its cell's start.
MARK = "\ufffd"


def without_escapes(name: str, text: str) -> str:
    if name.endswith((".json", ".sarif")):
        text = IN_JSON.sub(lambda match: match[0] if match[1] else MARK, text)
    return CONTROL.sub(MARK, text)

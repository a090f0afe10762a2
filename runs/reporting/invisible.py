"""Characters that make a text read otherwise than it runs."""

import re

# Python calls these printable, but they draw nothing: joiners, fillers and variation selectors.
BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)


def spell_out(text: str) -> str:
    """Each invisible character as its code point, but for spaces, tabs and new lines."""
    return "".join(c if _is_plain(c) else f"<U+{ord(c):04X}>" for c in text)


def _is_plain(character: str) -> bool:
    return character in "\t\n" or (character.isprintable() and not BLANK.match(character))

"""Text that no chat or mail program takes for a mention, a link or markup.

Each has its own escapes, and a webhook may hand the text on to any of them. So the characters
that act are replaced by ones that look alike and do nothing.
"""

import re

from runs.reporting.invisible import spell_out
from runs.text import one_line

MAX_CHARS = 200
FULL_WIDTH = 0xFEE0
LOOKALIKES = {ord(c): ord(c) + FULL_WIDTH for c in "<>[]{}@#&*~`|\\"}
# As in a host's name. Browsers take the three East Asian stops for dots too.
INNER_DOT = re.compile(r"(?<=\S)[.\u3002\uff0e\uff61](?=\S)")
# As in a scheme, a port or an emoji's name.
INNER_COLON = re.compile(r":(?=\S)")
# Inside a word, an underscore starts no emphasis.
OUTER_UNDERSCORE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")


def inert(text: str) -> str:
    """On one line. Mask it first: a secret that is cut or changed is not found."""
    line = spell_out(one_line(text))
    if len(line) > MAX_CHARS:
        line = line[:MAX_CHARS] + "…"
    line = INNER_DOT.sub("\N{ONE DOT LEADER}", line.translate(LOOKALIKES))
    line = INNER_COLON.sub("\N{MODIFIER LETTER COLON}", line)
    return OUTER_UNDERSCORE.sub("\N{FULLWIDTH LOW LINE}", line)

"""Keeps what a model or a repository wrote as mere text, on GitHub, GitLab and Gitea.

Each result is one line, of at most `limit` of the text's characters. Mask the text first:
a secret that was cut or broken here would no longer be found.
"""

import re
import unicodedata

from runs.text import one_line, truncate

LIMIT = 1000
# Hosts look for mentions and references after they have read the Markdown, so no escape stops
# them. This character does. It has no width, and no line breaks at it.
JOINER = "\u2060"
# Controls, lone surrogates, and what is invisible or turns the direction of writing.
UNSEEN = {"Cc", "Cf", "Cs"}

# Some hosts find closing keywords and we find our markers in the raw text, even within code.
ACTS_IN_CODE = r"[#!](?=\d)|:(?=//)|<(?=!)|--(?=>)|-(?<=[A-Z\d]-)(?=\d)"
ACTS = "|".join(
    [
        ACTS_IN_CODE,
        # Mentions, emoji, addresses, "[skip ci]", and GitLab's labels, epics and the like.
        r"[@#!$%&~^*:\[{](?=\S)",
        r"(?i:www(?=\.)|gh(?=-\d))",
        # A commit's name.
        r"[0-9a-fA-F]{6}(?=[0-9a-fA-F])",
        # A slash command, a list or a heading.
        r"^(?=[\W\d])",
    ]
)
# Written as entities, since Gitea takes a backslash before a bracket to start a formula.
MARKUP = re.compile(r"[\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_])")


def inert(text: str, limit: int = LIMIT) -> str:
    """For a place that is read as Markdown."""
    return MARKUP.sub(lambda found: f"&#{ord(found[0])};", plain(text, limit))


def plain(text: str, limit: int = LIMIT) -> str:
    """For a title or a commit's message, which hosts search but do not read as Markdown."""
    return _broken(ACTS, _visible_line(text, limit))


def code(text: str, limit: int = LIMIT) -> str:
    """A code span. A bar would end it within a table, so a look-alike stands in."""
    line = _broken(ACTS_IN_CODE, _visible_line(text, limit)).replace("|", "\N{DIVIDES}")
    if not line:
        return ""
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    space = " " if "`" in line else ""
    return f"{ticks}{space}{line}{space}{ticks}"


def _broken(pattern: str, line: str) -> str:
    return re.sub(pattern, rf"\g<0>{JOINER}", line)


def _visible_line(text: str, limit: int) -> str:
    seen = (c for c in text if c.isspace() or unicodedata.category(c) not in UNSEEN)
    return truncate(one_line("".join(seen)), limit)

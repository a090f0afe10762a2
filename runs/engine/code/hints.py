"""A few words on what a file holds."""

import re
from typing import NamedTuple

HINT_LENGTH = 90
HEAD_BYTES = 6000

SUMMARY = re.compile(r'\A(?:#.*\n|\n)*(?:"""|\'\'\'|//!|/\*\*)[\s*]*(\w[^\n"*]*)')
HEADING = re.compile(r"^#{1,2} (.+)", re.MULTILINE)
DEFINITION = re.compile(
    r"^(?:(?:export|default|public|pub|async|abstract|final|static|sealed|data) )*"
    r"(?:def|class|function|func|fn|fun|interface|struct|trait|enum|type|module|object|sub) "
    r"(?:\([^)\n]*\) )?([A-Za-z]\w*)",
    re.MULTILINE,
)
BOILERPLATE = re.compile(r"copyright|licen[sc]e", re.IGNORECASE)


class Hint(NamedTuple):
    text: str
    lines: list[int]  # Those that its words come from.


def hint(path: str, utf8: bytes) -> Hint:
    head = utf8[:HEAD_BYTES].decode(errors="ignore")
    summary = HEADING.search(head) if path.endswith(".md") else SUMMARY.match(head)
    if summary and not BOILERPLATE.search(summary[1]):
        sentence = summary[1].partition(". ")[0].rstrip(". '")
        words = [(word, summary.start(1)) for word in sentence.split()]
    else:
        names: dict[str, int] = {}
        for found in DEFINITION.finditer(head):
            names.setdefault(found[1], found.start(1))
        words = list(names.items())
    words = [(word, offset) for word, offset in words if word.isprintable()]
    text = " ".join(word for word, _ in words)
    if len(text) > HINT_LENGTH:
        text = text[: HINT_LENGTH + 1].rpartition(" ")[0]
        words = words[: len(text.split())]
        text = text and f"{text} …"
    return Hint(text, sorted({head.count("\n", 0, offset) + 1 for _, offset in words}))

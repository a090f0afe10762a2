"""A few words on what a file holds."""

import re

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


def hint(path: str, utf8: bytes) -> str:
    head = utf8[:HEAD_BYTES].decode(errors="ignore")
    summary = HEADING.search(head) if path.endswith(".md") else SUMMARY.match(head)
    if summary and not BOILERPLATE.search(summary[1]):
        words = summary[1].partition(". ")[0].rstrip(". '").split()
    else:
        words = list(dict.fromkeys(DEFINITION.findall(head)))
    text = " ".join(word for word in words if word.isprintable())
    if len(text) > HINT_LENGTH:
        text = text[: HINT_LENGTH + 1].rpartition(" ")[0]
        return text and f"{text} …"
    return text

"""What stays of a line of code through a small edit. It is rough, and fits most languages."""

import re
from zlib import crc32

STRING = r"""("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')"""
HASHES = re.compile(rf"{STRING}|(?<=\s)#.*")
SLASHES = re.compile(rf"{STRING}|(?<=\s)//.*|/\*.*?\*/")
# One language's comment mark is another's operator.
WITH_HASHES = (".py", ".pyw", ".rb", ".sh", ".pl", ".ex", ".yml", ".yaml", ".toml", ".tf", ".env")
# `return`, or the names that a value is assigned to.
OPENING = re.compile(r"\s*(?:return\b|yield\b|(?:[\w.$<>\[\],]++:?\s*+){1,4}:?=(?![=>~]))")
ASSIGNED = re.compile(r"\s*(?:\w++\s++)?([\w.$]++)\s*+(?::[^=]*+)?[+.]?=(?![=>~])")
WORD = re.compile(r"\w+")
LONGEST_LINE = 2000


def checksum_of(text: str) -> int:
    return crc32(text.encode().translate(None, b" \t\f\v"))


def uncommented(line: str, path: str) -> str:
    comments = HASHES if path.endswith(WITH_HASHES) else SLASHES
    return comments.sub(lambda found: found[1] or "", line[:LONGEST_LINE]) + line[LONGEST_LINE:]


def statement(line: str, path: str) -> int:
    return checksum_of(_core(line, path))


def similarity(one: str, other: str) -> float:
    """The share of their words that two lines have in common."""
    ours, theirs = set(WORD.findall(one)), set(WORD.findall(other))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours else 0


def is_kept_in(line: str, path: str, text: str) -> bool:
    """Whether the text has every word of the line's statement."""
    return set(WORD.findall(_core(line, path))) <= set(WORD.findall(text))


def feeds(line: str, later: str) -> bool:
    """Whether the line sets a variable that the later one uses."""
    assigned = ASSIGNED.match(line)
    used = later[opening.end() :] if (opening := OPENING.match(later)) else later
    return bool(assigned and re.search(rf"(?<![\w$]){re.escape(assigned[1])}\b", used))


def is_one_statement(lines: list[str], path: str) -> bool:
    """Whether a bracket that the first line opens is still open at the last."""
    depth = 0
    for line in lines[:-1]:
        code = re.sub(STRING, "", uncommented(line, path)[:LONGEST_LINE]).rstrip()
        depth += code.count("(") + code.count("[") - code.count(")") - code.count("]")
        # A brace or an arrow opens a body, whose statements are their own.
        if depth <= 0 or code.endswith(("{", "=>", ":")):
            return False
    return True


def _core(line: str, path: str) -> str:
    """The line without its comment, and a call without what becomes of its result."""
    code = uncommented(line, path).rstrip("; \t")
    opening = OPENING.match(code)
    # Where nothing is called, the name is what the line is about.
    return code[opening.end() :] if opening and "(" in code else code

"""The lines of a Jupyter notebook that are not its cells. The rest keep their numbers."""

import json
import re

from runs.engine.code.spans import Span, merge

OUTPUTS = "notebook output"

OPENING = re.compile(r'\s*"(outputs|attachments|widgets)": ([\[{])')
BASE64 = r"[A-Za-z0-9+/=]{100,}+"
PICTURE = re.compile(
    rf'\s*(?:"image/\w+": "{BASE64}|"!\[[^\]"]*\]\(data:image/\w+;base64,{BASE64}\))(?:\\n)?",?'
)


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb")


def pictures(path: str, lines: list[str]) -> list[Span]:
    return merge(Span(path, n, n) for n, line in enumerate(lines, 1) if PICTURE.fullmatch(line))


def outputs(path: str, lines: list[str]) -> list[Span]:
    """What running the cells left behind, where it has lines to itself."""
    text, decoder = "\n".join(lines), json.JSONDecoder()
    found: list[Span] = []
    offset = 0
    for number, line in enumerate(lines, 1):
        start, offset = offset, offset + len(line) + 1
        if (found and number <= found[-1].end) or not (opening := OPENING.fullmatch(line)):
            continue
        # The parser says where it ends: indentation could be arranged to hide a cell.
        try:
            _, end = decoder.raw_decode(text, start + opening.start(2))
        except (ValueError, RecursionError):
            return []
        last = number + text.count("\n", start, end)
        shares_a_line = lines[last - 1].strip() not in ("]", "],", "}", "},")
        found.append(Span(path, number, last - shares_a_line))
    return found

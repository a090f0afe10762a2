"""The lines of a Jupyter notebook that are not its cells. The rest keep their numbers."""

import json
import re

from runs.engine.code.spans import Span, merge

OUTPUTS = "notebook output"
PICTURES = "notebook picture"

OUTPUTS_OPEN = re.compile(r'\s*"(?:outputs|attachments|widgets)": [\[{]')
PICTURE_OPENS = re.compile(r'\s*"image/[\w+]+": \[')
BASE64 = r"(?:[A-Za-z0-9+/=]|\\n){100,}+"
PICTURE = re.compile(
    rf'\s*(?:"image/\w+": "{BASE64}|"!\[[^\]"]*\]\(data:image/\w+;base64,{BASE64}\))(?:\\n)?",?'
)


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb")


def pictures(path: str, lines: list[str]) -> list[Span]:
    inline = [Span(path, n, n) for n, line in enumerate(lines, 1) if PICTURE.fullmatch(line)]
    return merge(inline + _values(path, lines, PICTURE_OPENS))


def outputs(path: str, lines: list[str]) -> list[Span]:
    """What running the cells left behind."""
    return _values(path, lines, OUTPUTS_OPEN)


def _values(path: str, lines: list[str], opening: re.Pattern[str]) -> list[Span]:
    """The lists and objects that open so, as far as they have lines to themselves."""
    text, decoder = "\n".join(lines), json.JSONDecoder()
    found: list[Span] = []
    offset = 0
    for number, line in enumerate(lines, 1):
        start, offset = offset, offset + len(line) + 1
        if (found and number <= found[-1].end) or not opening.fullmatch(line):
            continue
        # The parser says where it ends: indentation could be arranged to hide a cell.
        try:
            _, end = decoder.raw_decode(text, start + len(line) - 1)
        except (ValueError, RecursionError):
            return []
        last = number + text.count("\n", start, end)
        shares_a_line = lines[last - 1].strip() not in ("]", "],", "}", "},")
        found.append(Span(path, number, last - shares_a_line))
    return found

"""Markdown in which an address can be read, and cannot be clicked in any viewer."""

import re

from markdown_it import MarkdownIt

# What GitHub and editors turn into a link unasked. Only a span of code stops them all.
ADDRESS = re.compile(
    r"((?:(?:https?|ftp)://|www\.|(?<![\w.+-])[\w.+-]+@(?=[\w-]+\.\w))"
    r"(?:[^\s<>`|]*[^\s<>`|.,;:!?)\]*'\"])?)",
    re.IGNORECASE,
)
CODE_SPAN = r"(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)"
LINKING = re.compile(rf"{CODE_SPAN}|(?P<target>\][(:])|(?P<address>{ADDRESS.pattern})", re.I)
_PARSER = MarkdownIt("js-default")


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def without_links(markdown: str) -> str:
    blocks = [t.map for t in _PARSER.parse(markdown) if t.type in ("fence", "code_block") and t.map]
    code = {number for block in blocks for number in range(*block)}
    text = "\n".join(
        line if number in code else LINKING.sub(_defused, line)
        for number, line in enumerate(markdown.split("\n"))
    )
    # Markdown has many spellings, so the parser has the last word.
    return fenced(markdown) if _has_link(text) else text


def _defused(match: re.Match[str]) -> str:
    if match["target"]:
        return f"]\\{match[0][1]}"
    return f"`{match[0]}`" if match["address"] else match[0]


def _has_link(markdown: str) -> bool:
    found: dict[str, object] = {}
    spans = [span for block in _PARSER.parse(markdown, found) for span in block.children or ()]
    return bool(found.get("references")) or any(
        span.type in ("link_open", "image")
        or (span.type == "text" and ADDRESS.search(span.content))
        for span in spans
    )

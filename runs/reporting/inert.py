"""A model's or a repository's text as Markdown that stays in its place.

Readers disagree about what is unclosed or oddly nested, so nothing is passed on as it was written.
It is parsed, and written anew in the few forms on which they agree.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from runs.reporting.highlight import known_language, mark_reordering
from runs.reporting.wording import plain

CODE_SPAN = re.compile(r"(?<!`)`([^`]+)`(?!`)")
# Text without any of these is one paragraph, whose only markup is spans of code.
NEEDS_PARSING = re.compile(r"[\n\r*\\]|``|&#?\w+;|^(?:[\s#>+_~-]|\d+[.)])")
# At the start of a line these open a list, a rule, or some readers' formula, box or comment.
OPENER = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+=:]|\$\$|%%|!!!))")
# What is switched off stays text, as HTML does.
_PARSER = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference"])


def literal(value: object) -> str:
    """On one line, with every character shown as it is."""
    return _unopened(_escaped(str(value)).strip())


def phrase(value: object) -> str:
    """On one line, where only backticks are markup."""
    parts = CODE_SPAN.split(str(value))
    return _line(span(part) if n % 2 else _escaped(part) for n, part in enumerate(parts))


def span(code: str) -> str:
    code = mark_reordering(" ".join(code.split()))
    # Three backticks may pass for a fence, and a bar ends a table's cell even in code.
    if not code or "``" in code or "|" in code:
        return _escaped(code)
    return f"`` {code} ``" if "`" in code else f"`{code}`"


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", code))])
    return f"{fence}{known_language(language)}\n{mark_reordering(code)}\n{fence}"


def contained(markdown: str, margin: str = "") -> str:
    """With its lists, tables, emphasis and code. `margin` goes before all but blocks of code."""
    return "\n\n".join(_blocks(Node(_PARSER.parse(markdown)).children, margin))


def labelled(label: str, markdown: str) -> str:
    """More than a paragraph is set off as a quote, so that none passes for the next field."""
    if not NEEDS_PARSING.search(markdown):
        return f"**{label}:** {phrase(markdown)}"
    nodes = Node(_PARSER.parse(markdown)).children
    if [node.type for node in nodes] == ["paragraph"]:
        return f"**{label}:** {_words(nodes[0])}"
    return "\n\n".join([f"**{label}:**", *_blocks(nodes, "> ")])


def table(heading: list[str], rows: Iterable[list[str]], margin: str = "") -> str:
    """Of cells that are Markdown already."""
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"{margin}| {' | '.join(cells)} |" for cells in lines)


def _blocks(nodes: Iterable[Node], margin: str) -> Iterator[str]:
    for node in nodes:
        match node.type:
            case "fence" | "code_block":
                # Not every reader knows a fence in a list or a quote, so it leaves them.
                yield fenced(node.content.removesuffix("\n"), node.info.strip().partition(" ")[0])
            case "bullet_list" | "ordered_list":
                yield from _items(node, margin)
            case "blockquote":
                yield from _blocks(node.children, margin if ">" in margin else "> ")
            case "table":
                rows = (row for part in node.children for row in part.children)
                heading, *body = ([_words(cell) for cell in row.children] for row in rows)
                yield table(heading, body, margin)
            case "heading" if words := _words(node):
                # Only the report has headings, so that no text can pose as a section of it.
                yield f"{margin}**{words}**"
            case "paragraph" if words := _words(node):
                yield margin + words


def _items(items: Node, margin: str, depth: int = 0) -> Iterator[str]:
    """Each has its first paragraph and the lists right after it. The rest follows at the margin."""
    lines: list[str] = []
    for number, item in enumerate(items.children, int(items.attrs.get("start", 1))):
        rest = list(item.children)
        words = _words(rest.pop(0)) if rest and rest[0].type == "paragraph" else ""
        if words:
            marker = f"{number}." if items.type == "ordered_list" else "-"
            lines.append(f"{margin}{'    ' * depth}{marker} {words}")
        while words and rest and _is_simple_list(rest[0]):
            lines += _items(rest.pop(0), margin, depth + 1)
        if rest:
            yield from ["\n".join(lines)] if lines else []
            yield from _blocks(rest, margin)
            lines = []
    yield from ["\n".join(lines)] if lines else []


def _is_simple_list(node: Node) -> bool:
    return node.type.endswith("_list") and all(
        part.type == "paragraph" if n == 0 else _is_simple_list(part)
        for item in node.children
        for n, part in enumerate(item.children)
    )


def _words(block: Node) -> str:
    tokens = [token for line in block.to_tokens() for token in line.children or ()]
    parts = []
    # Underscores stay, since a name such as __init__ is likelier than emphasis.
    for is_text, run in groupby(tokens, lambda t: t.type != "code_inline" and "*" not in t.markup):
        if is_text:
            parts.append(_escaped("".join(t.content or t.markup or _gap(t.type) for t in run)))
        else:
            parts += [span(t.content) if t.type == "code_inline" else t.markup for t in run]
    line = _line(parts)
    return line if line.strip("* ") else ""


def _gap(kind: str) -> str:
    return " " if kind.endswith("break") else ""


def _line(parts: Iterable[str]) -> str:
    line = ""
    for part in parts:
        # Backticks that touched would pair up otherwise, and let code out as markup.
        line += f" {part}" if line.endswith("`") and part.startswith("`") else part
    return _unopened(line.strip())


# A report repeats its labels, states and kinds for every finding.
@lru_cache(maxsize=256)
def _escaped(text: str) -> str:
    # Older readers do not know a backslash before an angle bracket.
    words = plain(mark_reordering(text)).replace("\\<", "&lt;")
    return f"{' ' * text[:1].isspace()}{words}{' ' * bool(words and text[-1].isspace())}"


def _unopened(line: str) -> str:
    return f"{found[0]}\\{line[found.end() :]}" if (found := OPENER.match(line)) else line

"""The tree as HTML: as branches for a page, and as out-of-band fragments for its socket."""

from functools import lru_cache
from urllib.parse import urlencode
from uuid import UUID

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from runs.web.presenters.branches import more
from runs.web.presenters.rows import AgentRow, FindingRow
from runs.web.presenters.tree import MORE, Face, Node

NOTHING = SafeString()
BRANCH = (
    '<li role="none"><a role="treeitem" tabindex="-1" id="node-{id}" class="node {kind}"{link}'
    ' data-folds-past="{folds_past}"{expanded}>{face}</a>'
    '<ul role="group" id="below-{id}">{children}</ul></li>'
)


def branches(nodes: list[Node], run_id: int) -> SafeString:
    return SafeString("".join(_branch(node, run_id, node.children) for node in nodes))


def insertion(node: Node, run_id: int, has_more: bool = False) -> str:
    """Adds the node without its children. The page ignores one that it already has."""
    branch = _branch(node, run_id, [more(node, 0, len(node.children))] if has_more else [])
    return format_html('<ul hx-swap-oob="beforeend:#below-{}">{}</ul>', node.parent, branch)


def update(node: Node) -> str:
    """Replaces only what is inside the row, so its focus, selection and fold survive."""
    return format_html('<a id="node-{}" hx-swap-oob="innerHTML">{}</a>', node.id, _face(node.face))


def _branch(node: Node, run_id: int, children: list[Node]) -> SafeString:
    expanded = NOTHING
    if children:
        is_fetched = children[0].kind != MORE
        is_open = "true" if is_fetched and len(children) <= node.folds_past else "false"
        expanded = format_html(' aria-expanded="{}" aria-owns="below-{}"', is_open, node.id)
    return format_html(
        BRANCH,
        id=node.id,
        kind=_class_of(node),
        link=_link(node, run_id),
        folds_past=node.folds_past,
        expanded=expanded,
        face=_face(node.face),
        children=branches(children, run_id),
    )


def _class_of(node: Node) -> str:
    if isinstance(node.row, AgentRow):
        return "agent"
    return node.kind if node.kind in ("finding", MORE) else "group"


def _link(node: Node, run_id: int) -> SafeString:
    if node.kind == MORE:
        url = reverse("run_branches", args=[run_id, node.parent], query={"start": node.start})
        return format_html(' data-url="{}"', url)
    if isinstance(node.row, FindingRow):
        url = f"{reverse('run_findings', args=[run_id])}?{urlencode({'finding': node.id})}"
    elif isinstance(node.row, AgentRow):
        url = _inspector_url(run_id, node.row.id)
    else:
        return NOTHING
    return format_html(' href="{}"', url)


@lru_cache(maxsize=8192)
def _inspector_url(run_id: int, agent_id: UUID) -> str:
    return reverse("agent", args=[run_id, agent_id])


@lru_cache(maxsize=8192)
def _face(face: Face) -> SafeString:
    return render_to_string("runs/parts/node.html", {"face": face})

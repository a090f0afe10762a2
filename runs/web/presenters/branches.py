"""The part of a run's tree that a page is sent. A large tree's other rows come on demand."""

from collections import deque
from dataclasses import replace
from uuid import UUID

from runs.web.presenters.rows import Bundle, Rows
from runs.web.presenters.tree import MORE, ROOT, Face, Node, Tree, filters_passed

# A tree of up to this many agents and findings is sent whole.
WHOLE_UP_TO = 1000
# Of a larger one: how many of a node's children come at a time, and about how many rows in all.
CHILDREN_AT_A_TIME = 100
ROWS_AT_A_TIME = 200
# Rows that these filters would show are sent even if they are folded away.
SOUGHT = frozenset({"running", "failed"})
MAX_SOUGHT = 150

# A finding that is not loaded yet is only its id, as a bundle has it.
Child = Node | str


def top_branches(rows: Rows, driven: bool, chosen: UUID | None = None) -> list[Node]:
    """What a page starts with. `chosen` is an agent that must be among it."""
    if rows.run.agents.count() + rows.run.findings.count() > WHOLE_UP_TO:
        return branches_below(rows, driven, ROOT, 0, chosen)
    (tree := Tree()).take_in(rows.all(), driven)
    return tree.root.children


def branches_below(
    rows: Rows, driven: bool, node_id: str, start: int, chosen: UUID | None = None
) -> list[Node]:
    """Some of a node's children, from `start` on. There are none for a node that is not there."""
    (tree := Tree()).take_in(rows.bundled(driven), driven)
    if not (top := tree.root if node_id == ROOT else tree.nodes.get(node_id)):
        return _verifiers(tree, rows, driven, node_id)
    if chosen:
        chosen = rows.run.agents.get(pk=chosen).finding_id or chosen
    cut, wanted = _cut(top, start, _way_to(chosen, tree))
    # The copies keep their faces, which would now count these findings twice.
    tree.take_in(rows.with_verifiers(list(wanted)), driven)
    for id, stand_in in wanted.items():
        if loaded := tree.nodes.get(str(id)):
            stand_in.face, stand_in.row, stand_in.children = (
                loaded.face,
                loaded.row,
                loaded.children,
            )
    return cut.children


def more(node: Node, start: int, total: int) -> Node:
    """The row that fetches a node's next children."""
    end = min(total, start + CHILDREN_AT_A_TIME)
    # The root has no face of its own to say which filters its children pass.
    passes = node.face.passes.union(*(child.face.passes for child in node.children))
    face = Face(f"Show rows {start + 1:,} to {end:,} of {total:,}", passes=passes)
    return Node(f"{MORE}-{node.id}", node.id, MORE, face, start=start)


def _cut(top: Node, start: int, way: set[str]) -> tuple[Node, dict[UUID, Node]]:
    """A copy of what is to be sent, level by level, and its findings, which are still empty."""
    top, wanted, room, room_for_sought = replace(top), {}, ROWS_AT_A_TIME, MAX_SOUGHT
    queue = deque([(top, True)])
    while queue:
        node, is_in_view = queue.popleft()
        children, sought = _children(node)
        first = start if node is top else 0
        is_open = node is top or (is_in_view and room > 0 and len(children) <= node.folds_past)
        end = first + CHILDREN_AT_A_TIME * is_open
        shown = children[first:end]
        room -= len(shown)
        extra = [child for child in children[end:] if _id(child) in sought][:room_for_sought]
        room_for_sought -= len(extra)
        extra += [c for c in children[end:] if _id(c) in way and c not in extra]
        rest = [more(node, end, len(children))] if end < len(children) else []
        node.children = []
        for child in (*shown, *rest, *extra):
            if isinstance(child, str):
                copy = wanted[UUID(child)] = Node(str(UUID(child)), node.id, "finding", Face(""))
            else:
                queue.append((copy := replace(child), is_open))
            node.children.append(copy)
    return top, wanted


def _children(node: Node) -> tuple[list[Child], set[str]]:
    """With each bundle's findings in its place, and the ids of those that a filter would show."""
    children: list[Child] = []
    sought: set[str] = set()
    for child in node.children:
        if isinstance(bundle := child.row, Bundle):
            children += bundle.findings
            sought |= {id for id, states in bundle.unsettled.items() if filters_passed(states)}
        else:
            children.append(child)
            sought |= {child.id} if child.face.passes & SOUGHT else set()
    return children, sought


def _id(child: Child) -> str:
    return child if isinstance(child, str) else child.id


def _way_to(id: UUID | None, tree: Tree) -> set[str]:
    """The ids of an agent or a finding, and of all that is above it."""
    if not id:
        return set()
    for node in tree.nodes.values():
        if node.id == str(id) or (isinstance(node.row, Bundle) and id.hex in node.row.findings):
            return {id.hex, *(above.id for above in tree.path_to(node))}
    return set()


def _verifiers(tree: Tree, rows: Rows, driven: bool, finding: str) -> list[Node]:
    try:
        tree.take_in(rows.with_verifiers([UUID(finding)]), driven)
    except ValueError:
        return []
    return tree.nodes[finding].children if finding in tree.nodes else []

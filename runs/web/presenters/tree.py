"""Arranges a run's rows as the tree that its page draws."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from runs.engine.swarm.coverage import WORKER
from runs.engine.teams.members import MEMBER
from runs.engine.teams.remote import REMOTE
from runs.engine.teams.stages import VERDICT
from runs.reporting.counts import verdict_word
from runs.reporting.spend import Spend
from runs.reporting.wording import counted
from runs.web.presenters.rows import (
    CARRIED,
    FAILED,
    FROM_SCANNER,
    SCANNED,
    AgentRow,
    Bundle,
    FindingRow,
    Row,
    shown_state,
)

ROOT = "root"
# The kind of row that stands for children that a page has yet to fetch.
MORE = "more"
# By a finding's place: the kind of its group, and the label.
GROUPS = {
    CARRIED: (CARRIED, "From earlier runs"),
    SCANNED: (SCANNED, "Secret scan"),
    FROM_SCANNER: (SCANNED, "From another scanner"),
}
RUNNING = ("calling", "retrying", "working")
FILTERS = dict.fromkeys(RUNNING, "running") | dict.fromkeys(FAILED, "failed")
# A group shows the first of these states that any of its workers is in.
GROUP_STATES = (*RUNNING, "waiting", "queued", "stopped", *FAILED, "done", "superseded")
# A node with more children than this folds into its counts.
FOLDS_PAST = {"wave": 40, "persona": 8, "sweep": 12, CARRIED: 12, SCANNED: 12, WORKER: 8}
OTHERS_FOLD_PAST = 100


class Face(NamedTuple):
    """All that a node's row shows. A row is sent again exactly when this changes."""

    label: str
    detail: str = ""
    state: str = ""
    why: str = ""
    severity: str = ""
    verification: str = ""
    vote: str = ""
    counts: str = ""
    spend: Spend = Spend()
    # The filters that it or something below it passes.
    passes: frozenset[str] = frozenset()


@dataclass
class Node:
    id: str
    parent: str
    # An agent's role, "finding", or a kind of group.
    kind: str
    face: Face
    row: Row | None = None
    children: list["Node"] = field(default_factory=list)
    # For a MORE row: how many of its siblings have been sent.
    start: int = 0

    @property
    def folds_past(self) -> int:
        return FOLDS_PAST.get(self.kind, OTHERS_FOLD_PAST)

    def below(self) -> Iterator["Node"]:
        """Its descendants, parents first."""
        for child in self.children:
            yield child
            yield from child.below()


class Tree:
    """Grows with the run. A change costs only the rows from it up to the root."""

    def __init__(self) -> None:
        self.root = Node(ROOT, "", ROOT, Face(""))
        # Parents come before their children, and siblings in the order of their making.
        self.nodes: dict[str, Node] = {}

    def take_in(self, rows: Iterable[Row], driven: bool) -> tuple[list[Node], list[Node]]:
        """Returns the nodes that are new, and the older ones that must be drawn again."""
        known = len(self.nodes)
        touched = {node.id: node for row in sorted(rows, key=_number) if (node := self._place(row))}
        stale: dict[str, tuple[int, Node]] = {}
        for node in touched.values():
            stale |= {above.id: (depth, above) for depth, above in enumerate(self.path_to(node))}
        redrawn = []
        for _, node in sorted(stale.values(), key=lambda pair: -pair[0]):
            before, node.face = node.face, _face(node, driven)
            if node.face != before or node.id in touched:
                redrawn.append(node)
        new = dict(islice(self.nodes.items(), known, None))
        return list(new.values()), [node for node in redrawn if node.id not in new]

    def _place(self, row: Row) -> Node | None:
        if isinstance(row, AgentRow):
            parent, kind = str(row.finding_id or row.parent_id or ROOT), row.role
            groups = _groups_of(row, parent) if kind == WORKER and row.wave else []
        else:
            parent, groups, kind = row.place, [], "finding"
            if row.place in GROUPS:
                group_kind, label = GROUPS[row.place]
                parent, groups = ROOT, [Node(row.place, ROOT, group_kind, Face(label))]
        if parent != ROOT and parent not in self.nodes:
            # Committed between two of our queries. Its event is still to come.
            return None
        for group in groups:
            parent = self._add(group).id
        node = self._add(Node(str(row.id), parent, kind, Face("")))
        node.row = row
        return node

    def _add(self, node: Node) -> Node:
        if node.id not in self.nodes:
            self.nodes[node.id] = node
            self.nodes.get(node.parent, self.root).children.append(node)
        return self.nodes[node.id]

    def path_to(self, node: Node) -> list[Node]:
        parent = self.nodes.get(node.parent)
        return [*self.path_to(parent), node] if parent else [node]


def _number(row: Row) -> int:
    return row.number


def _face(node: Node, driven: bool) -> Face:
    """It speaks for what lies below it too, since that may be folded away."""
    if node.row is None:
        face = _group_face(node)
    elif isinstance(node.row, FindingRow):
        face = _finding_face(node.row)
    elif isinstance(node.row, Bundle):
        states = {state for states in node.row.unsettled.values() for state in states}
        face = Face("", spend=node.row.spend, passes=filters_passed(states) | {"findings"})
    else:
        face = _agent_face(node.row, driven)._replace(counts=_verifications(node.children))
    return face._replace(passes=face.passes.union(*(c.face.passes for c in node.children)))


def _groups_of(worker: AgentRow, parent: str) -> list[Node]:
    kind = "sweep" if worker.sweep else "wave"
    face = Face(f"Wave {worker.wave}", detail=worker.name if worker.sweep else "")
    wave = Node(f"{kind}-{worker.wave}-{parent}", parent, kind, face)
    if worker.sweep:
        return [wave]
    id = f"{wave.id}-{sha256(worker.name.encode()).hexdigest()[:12]}"
    return [wave, Node(id, wave.id, "persona", Face(worker.name))]


def _agent_face(agent: AgentRow, driven: bool) -> Face:
    state, why = agent.activity(driven)
    state = shown_state(agent.role, state, agent.gist)
    label, detail, vote = agent.name, "", ""
    if agent.role == WORKER and agent.spans:
        label, detail = _slice(agent.spans)
    elif agent.role in (MEMBER, VERDICT):
        detail = agent.gist
    elif agent.role == REMOTE:
        reported = agent.reported_usage.get("total_tokens")
        detail = f"remote, reports {reported:,} tokens" if reported else "remote"
    elif agent.role not in agent.name and agent.role != "synthesizer":
        detail = agent.role
    if agent.sweep:
        detail = f"sweep · {detail}"
    if agent.vote:
        said, confidence = agent.vote
        vote = f"{said.capitalize()}, {confidence:.0%} sure"
    passes = filters_passed([state])
    return Face(label, detail, state, why, vote=vote, spend=agent.spend, passes=passes)


def filters_passed(states: Iterable[str]) -> frozenset[str]:
    return frozenset(FILTERS[state] for state in states if state in FILTERS)


def _slice(spans: list[tuple[str, int, int]]) -> tuple[str, str]:
    others = len({path for path, _, _ in spans}) - 1
    lines = sum(end - start + 1 for _, start, end in spans)
    more = f"+{counted(others, 'file')} · " if others else ""
    return spans[0][0], more + counted(lines, "line")


def _finding_face(finding: FindingRow) -> Face:
    place = f"{finding.path}:{finding.line}" if finding.line else finding.path
    finders = len(set(finding.finders))
    return Face(
        finding.title,
        detail=place,
        severity=finding.severity,
        verification=finding.verification,
        counts=f"{finders} finders" if finders > 1 else "",
        passes=frozenset({"findings"}),
    )


def _group_face(group: Node) -> Face:
    below = list(group.below())
    states = Counter(node.face.state for node in below if node.kind == WORKER)
    tallies = {
        "running": sum(states[state] for state in RUNNING),
        "failed": sum(states[state] for state in FAILED),
    }
    wanted = states.total() - states["superseded"]
    counts = [f"{states['done']:,}/{wanted:,} done"] if states else []
    counts += [f"{count:,} {word}" for word, count in tallies.items() if count]
    state = next((state for state in GROUP_STATES if states[state]), "")
    return group.face._replace(
        passes=frozenset(),
        state="running" if state in RUNNING else state,
        counts=" · ".join(filter(None, [*counts, _verifications(below)])),
        spend=Spend.total(
            node.face.spend for node in below if node.row and node.face.spend.attempts
        ),
    )


def _verifications(nodes: list[Node]) -> str:
    words: Counter[str] = Counter()
    for node in nodes:
        if isinstance(node.row, Bundle):
            words.update(node.row.verifications)
        elif node.kind == "finding":
            words[node.face.verification] += 1
    counts = sorted((verdict_word(word), count) for word, count in words.items())
    return " · ".join(f"{count:,} {word}" for word, count in counts)

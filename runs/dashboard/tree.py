"""Arranges a run's rows as the tree that its page draws."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from django.template.defaultfilters import pluralize

from runs.dashboard.rows import AgentRow, FindingRow, Rows, Spend
from runs.swarm.coverage import WORKER
from runs.teams.members import MEMBER
from runs.teams.remote import REMOTE
from runs.teams.stages import VERDICT

ROOT = "root"
CARRIED = "carried"
RUNNING = ("calling", "retrying", "working")
FAILED = ("failed", "refused")
# A group shows the first of these states that any of its workers is in.
GROUP_STATES = (*RUNNING, "waiting", "queued", "stopped", *FAILED, "done", "superseded")
# A node with more children than this folds into its counts.
FOLDS_PAST = {"wave": 40, "persona": 8, "sweep": 12, "carried": 12, WORKER: 8}
OTHERS_FOLD_PAST = 100
CACHED_FACES = 20_000

# The tree is grown again at every change, and spelling out ids was a good part of that.
_text = lru_cache(CACHED_FACES)(str)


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
    number: int
    # An agent's role, "finding", or a kind of group.
    kind: str
    face: Face
    row: AgentRow | FindingRow | None = None
    children: list["Node"] = field(default_factory=list)

    @property
    def folds_past(self) -> int:
        return FOLDS_PAST.get(self.kind, OTHERS_FOLD_PAST)

    def below(self) -> Iterator["Node"]:
        """Its descendants, parents first."""
        for child in self.children:
            yield child
            yield from child.below()


def grow(rows: Rows, driven: bool) -> Node:
    """Children are in the order of their making, so a new one is always last."""
    nodes: dict[str, Node] = {}
    innermost: dict[object, str] = {}
    for agent in sorted(rows.agents.values(), key=lambda agent: agent.number):
        parent = _text(agent.finding_id or agent.parent_id or ROOT)
        if agent.role == WORKER and agent.wave:
            if (place := (parent, agent.wave, agent.sweep, agent.name)) not in innermost:
                for group in _groups_of(agent, parent):
                    innermost[place] = nodes.setdefault(group.id, group).id
            parent = innermost[place]
        id = _text(agent.id)
        nodes[id] = Node(id, parent, agent.number, agent.role, _agent_face(agent, driven), agent)
    for finding in rows.findings.values():
        finder = finding.finders[0] if finding.finders else None
        if finder is None:
            face = Face("Carried from the previous run")
            nodes.setdefault(CARRIED, Node(CARRIED, ROOT, 0, CARRIED, face))
        id, parent = _text(finding.id), _text(finder or CARRIED)
        nodes[id] = Node(id, parent, finding.number, "finding", _finding_face(finding), finding)

    children = defaultdict(list)
    for node in sorted(nodes.values(), key=lambda node: node.number):
        children[node.parent].append(node)
    root = Node(ROOT, "", 0, ROOT, Face(""))
    _assemble(root, children)
    return root


def _groups_of(worker: AgentRow, parent: str) -> list[Node]:
    kind = "sweep" if worker.sweep else "wave"
    face = Face(f"Wave {worker.wave}", detail=worker.name if worker.sweep else "")
    wave = Node(f"{kind}-{worker.wave}-{parent}", parent, worker.number, kind, face)
    if worker.sweep:
        return [wave]
    id = f"{wave.id}-{sha256(worker.name.encode()).hexdigest()[:12]}"
    return [wave, Node(id, wave.id, worker.number, "persona", Face(worker.name))]


@lru_cache(CACHED_FACES)
def _agent_face(agent: AgentRow, driven: bool) -> Face:
    state, why = agent.activity(driven)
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
        is_real, confidence = agent.vote
        vote = f"{'Real' if is_real else 'Not real'}, {confidence:.0%} sure"
    passes = {"running"} if state in RUNNING else {"failed"} if state in FAILED else set()
    return Face(label, detail, state, why, vote=vote, spend=agent.spend, passes=frozenset(passes))


def _slice(spans: list[tuple[str, int, int]]) -> tuple[str, str]:
    others = len({path for path, _, _ in spans}) - 1
    lines = sum(end - start + 1 for _, start, end in spans)
    more = f"+{others:,} file{pluralize(others)} · " if others else ""
    return spans[0][0], f"{more}{lines:,} line{pluralize(lines)}"


@lru_cache(CACHED_FACES)
def _finding_face(finding: FindingRow) -> Face:
    place = f"{finding.path}:{finding.line}" if finding.path else ""
    finders = len(set(finding.finders))
    return Face(
        finding.title,
        detail=place,
        severity=finding.severity,
        verification=finding.verification,
        counts=f"{finders} finders" if finders > 1 else "",
        passes=frozenset({"findings"}),
    )


def _assemble(node: Node, children: dict[str, list[Node]]) -> None:
    """Attach what lies below a node, and let its face speak for it when it is folded."""
    node.children = children.get(node.id, [])
    if not node.children:
        return
    for child in node.children:
        _assemble(child, children)
    passes = node.face.passes.union(*(child.face.passes for child in node.children))
    if passes != node.face.passes:
        node.face = node.face._replace(passes=passes)
    if node.row is None:
        node.face = _group_face(node)
    elif node.kind == WORKER:
        node.face = node.face._replace(counts=_verifications(node.children))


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
        state="running" if state in RUNNING else state,
        counts=" · ".join(filter(None, [*counts, _verifications(below)])),
        spend=Spend.total(node.face.spend for node in below if node.row),
    )


def _verifications(nodes: list[Node]) -> str:
    words = [node.face.verification for node in nodes if node.kind == "finding"]
    return " · ".join(f"{words.count(word):,} {word}" for word in sorted(set(words)))

"""What a run's page should show now, and the fragments that bring a page up to it."""

from dataclasses import dataclass, field
from uuid import UUID

from django.utils.html import format_html
from django.utils.safestring import SafeString

from runs.agent.records import AgentState
from runs.dashboard import fragments
from runs.dashboard.header import is_driven, render_parts
from runs.dashboard.rows import AgentRow, Rows
from runs.dashboard.tree import Node, grow
from runs.models import Event, Run


@dataclass
class Changes:
    """Fragments, by the part of the page that they are for."""

    parts: dict[str, str] = field(default_factory=dict)
    tree: list[str] = field(default_factory=list)


class Mirror:
    def __init__(self, run_id: int) -> None:
        # The cursor is read before the rows, so a change may be sent twice but is never missed.
        self.run = Run.objects.get(pk=run_id)
        self.driven = is_driven(self.run)
        self.rows = Rows(run_id)
        self.nodes = self._grow()
        self.parts = render_parts(self.run, self.rows)

    def is_behind(self) -> bool:
        current = Run.objects.filter(pk=self.run.pk, last_seq=self.run.last_seq)
        return not current.exists()

    def advance(self) -> Changes:
        """Catch up with the database. Raises Run.DoesNotExist once the run is deleted."""
        changes, run = Changes(), Run.objects.get(pk=self.run.pk)
        changed = self._subjects(self.run.last_seq, run.last_seq)
        if changed:
            self.rows.load(changed)
        was_driven, self.driven, self.run = self.driven, is_driven(run), run
        if changed or self.driven != was_driven:
            before, self.nodes = self.nodes, self._grow()
            for id, node in self.nodes.items():
                if id not in before:
                    changes.tree.append(fragments.insertion(node, run.pk))
                elif node.face != before[id].face or (node.row and node.row.id in changed):
                    changes.tree.append(fragments.update(node))
        before_parts, self.parts = self.parts, render_parts(run, self.rows)
        changes.parts = {
            name: _part(name, html)
            for name, html in self.parts.items()
            if html != before_parts[name]
        }
        return changes

    def since(self, seq: int, was_driven: bool) -> Changes:
        """All that a page may have missed, which was last right at this point."""
        stale = {str(id) for id in self._subjects(seq, self.run.last_seq)}
        if was_driven != self.driven:
            stale |= {id for id, node in self.nodes.items() if _is_open(node)}
        for id, node in reversed(self.nodes.items()):
            if id in stale:
                stale.add(node.parent)
        changes = Changes({name: _part(name, html) for name, html in self.parts.items()})
        for id, node in self.nodes.items():
            if id in stale:
                changes.tree += [fragments.insertion(node, self.run.pk), fragments.update(node)]
        return changes

    def cursor(self) -> str:
        return format_html(
            '<span id="cursor" hidden data-seq="{}" data-driven="{}"></span>',
            self.run.last_seq,
            int(self.driven),
        )

    def _grow(self) -> dict[str, Node]:
        return {node.id: node for node in grow(self.rows, self.driven).below()}

    def _subjects(self, after: int, until: int) -> set[UUID]:
        events = Event.objects.filter(run_id=self.run.pk, seq__gt=after, seq__lte=until)
        subjects = events.values_list("subject", flat=True).distinct()
        ids = (subject.partition(":")[2] for subject in subjects)
        return {UUID(id) for id in ids if id}


def _is_open(node: Node) -> bool:
    return isinstance(node.row, AgentRow) and node.row.state == AgentState.OPEN


def _part(name: str, html: str) -> str:
    return format_html('<div id="{}" hx-swap-oob="innerHTML">{}</div>', name, SafeString(html))

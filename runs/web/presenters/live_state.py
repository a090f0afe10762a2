"""What a run's page should show now, and the fragments that bring a page up to it."""

import time
from dataclasses import dataclass, field
from uuid import UUID

from django.utils.html import format_html
from django.utils.safestring import SafeString

from runs.engine.agent.records import AgentState
from runs.models import Event, Run
from runs.web.presenters import fragments
from runs.web.presenters.header import is_driven, render_parts
from runs.web.presenters.rows import AgentRow, Rows
from runs.web.presenters.tree import Node, Tree

# Figures that changed more often could not be read.
HEADER_SECONDS = 0.5


@dataclass
class Fragments:
    """Fragments, by the part of the page that they are for."""

    parts: dict[str, str] = field(default_factory=dict)
    tree: list[str] = field(default_factory=list)


class LiveState:
    def __init__(self, run_id: int) -> None:
        # The cursor is read before the rows, so a change may be sent twice but is never missed.
        self.run = Run.objects.get(pk=run_id)
        self.driven = is_driven(self.run)
        self.rows = Rows(self.run)
        self.tree = Tree()
        self.tree.take_in(self.rows.all(), self.driven)
        self.parts = render_parts(self.run, self.rows)
        self._parts_drawn = 0.0

    def is_behind(self) -> bool:
        current = Run.objects.filter(pk=self.run.pk, last_seq=self.run.last_seq)
        return not current.exists()

    def advance(self) -> Fragments:
        """Catch up with the database. Raises Run.DoesNotExist once the run is deleted."""
        changes, run = Fragments(), Run.objects.get(pk=self.run.pk)
        self.rows.learn_secrets()
        changed = self._subjects(self.run.last_seq, run.last_seq)
        rows = self.rows.load(changed) if changed else []
        if self.driven != is_driven(run):
            rows = self.rows.all()
        is_urgent = (run.status, run.desired) != (self.run.status, self.run.desired)
        self.run, self.driven = run, is_driven(run)
        new, redrawn = self.tree.take_in(rows, self.driven)
        changes.tree += [fragments.insertion(node, run.pk) for node in new]
        changes.tree += map(fragments.update, redrawn)
        if is_urgent or time.monotonic() - self._parts_drawn > HEADER_SECONDS:
            before, self.parts = self.parts, render_parts(run, self.rows)
            self._parts_drawn = time.monotonic()
            changes.parts = {
                n: _part(n, html) for n, html in self.parts.items() if html != before[n]
            }
        return changes

    def since(self, seq: int, was_driven: bool) -> Fragments:
        """All that a page may have missed, which was last right at this point."""
        stale = {str(id) for id in self._subjects(seq, self.run.last_seq)}
        if was_driven != self.driven:
            stale |= {id for id, node in self.tree.nodes.items() if _is_open(node)}
        for id, node in reversed(self.tree.nodes.items()):
            if id in stale:
                stale.add(node.parent)
        changes = Fragments({name: _part(name, html) for name, html in self.parts.items()})
        for id, node in self.tree.nodes.items():
            if id in stale:
                changes.tree += [fragments.insertion(node, self.run.pk), fragments.update(node)]
        return changes

    def cursor(self) -> str:
        return format_html(
            '<span id="cursor" hidden data-seq="{}" data-driven="{}"></span>',
            self.run.last_seq,
            int(self.driven),
        )

    def _subjects(self, after: int, until: int) -> set[UUID]:
        events = Event.objects.filter(run_id=self.run.pk, seq__gt=after, seq__lte=until)
        subjects = events.values_list("subject", flat=True).distinct()
        ids = (subject.partition(":")[2] for subject in subjects)
        return {UUID(id) for id in ids if id}


def _is_open(node: Node) -> bool:
    return isinstance(node.row, AgentRow) and node.row.state == AgentState.OPEN


def _part(name: str, html: str) -> str:
    return format_html('<div id="{}" hx-swap-oob="innerHTML">{}</div>', name, SafeString(html))

"""What a run's page should show now, and the fragments that bring a page up to it."""

import time
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Q
from django.utils.html import format_html
from django.utils.safestring import SafeString

from runs.engine.agent.records import AgentState
from runs.models import Run
from runs.web.presenters import fragments
from runs.web.presenters.branches import WHOLE_UP_TO
from runs.web.presenters.header import is_driven, render_parts
from runs.web.presenters.rows import Rows
from runs.web.presenters.tree import Tree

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
        self.run = Run.objects.select_related("source", "snapshot").get(pk=run_id)
        self.driven = is_driven(self.run)
        self.rows = Rows(self.run)
        self.parts = render_parts(self.run, self.rows)
        self._parts_drawn = 0.0
        self._tree: Tree | None = None
        # The tree may hold rows from after the cursor, which no page has been sent.
        self._is_tree_ahead = True

    @property
    def tree(self) -> Tree:
        """All of it. A run that is at rest is never asked for it."""
        if self._tree is None:
            tree = Tree()
            tree.take_in(self.rows.all(), self.driven)
            self._tree = tree
        return self._tree

    def is_behind(self) -> bool:
        current = Run.objects.filter(pk=self.run.pk, last_seq=self.run.last_seq)
        return not current.exists()

    def advance(self) -> Fragments:
        """Catch up with the database. Raises Run.DoesNotExist once the run is deleted."""
        changes, run = Fragments(), Run.objects.get(pk=self.run.pk)
        if run.is_prepared != self.run.is_prepared:
            self._tree = None
        was_ahead = self._is_tree_ahead or self._tree is None
        self._is_tree_ahead = self._tree is None
        self.rows.learn_secrets()
        changed = _changed(run, self.run.last_seq, self.driven != is_driven(run))
        is_urgent = (run.status, run.desired) != (self.run.status, self.run.desired)
        self.run, self.driven = run, is_driven(run)
        if changed:
            new, redrawn = self.tree.take_in(self.rows.named(changed), self.driven)
            if was_ahead or len(self.tree.nodes) > WHOLE_UP_TO:
                changes.tree = self._with_all_above(changed)
            else:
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
        changed = _changed(self.run, seq, was_driven != self.driven)
        parts = {name: _part(name, html) for name, html in self.parts.items()}
        return Fragments(parts, self._with_all_above(changed) if changed else [])

    def cursor(self) -> str:
        return format_html(
            '<span id="cursor" hidden data-seq="{}" data-driven="{}"></span>',
            self.run.last_seq,
            int(self.driven),
        )

    def _with_all_above(self, changed: set[UUID]) -> list[str]:
        """For a page that may lack these rows, and those that they hang from."""
        nodes = self.tree.nodes
        known = (nodes[str(id)] for id in changed if str(id) in nodes)
        stale = {above.id for node in known for above in self.tree.path_to(node)}
        html = []
        for node in (node for id, node in nodes.items() if id in stale):
            has_more = len(nodes) > WHOLE_UP_TO and any(
                child.id not in stale for child in node.children
            )
            html += [fragments.insertion(node, self.run.pk, has_more), fragments.update(node)]
        return html


def _changed(run: Run, after: int, has_driver_changed: bool) -> set[UUID]:
    events = run.events.filter(seq__gt=after, seq__lte=run.last_seq)
    subjects = events.values_list("subject", flat=True).distinct()
    changed = {UUID(id) for subject in subjects if (id := subject.partition(":")[2])}
    if has_driver_changed:
        changed.update(run.agents.filter(state=AgentState.OPEN).values_list("pk", flat=True))
    if subjects and run.is_prepared and run.options.incremental:
        changed.update(_carried_since(run, after))
    return changed


def _carried_since(run: Run, seq: int) -> list[UUID]:
    """These come with no event, before any agent. Of too many, one brings a row for the rest."""
    if run.events.filter(seq__lte=seq, subject__startswith="agent:").exists():
        return []
    carried = run.findings.filter(Q(carried=True) | ~Q(run=run)).values_list("pk", flat=True)
    ids = list(carried[: WHOLE_UP_TO + 1])
    return ids if len(ids) <= WHOLE_UP_TO else ids[:1]


def _part(name: str, html: str) -> str:
    return format_html('<div id="{}" hx-swap-oob="innerHTML">{}</div>', name, SafeString(html))

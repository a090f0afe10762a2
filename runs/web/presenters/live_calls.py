"""A run's calls in flight, as its open pages show them. The driver tells only what is asked."""

import json
import time
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db import DatabaseError, transaction
from django.db.models.functions import Now
from django.utils.html import format_html

from runs.execution.live_calls import Glimpse
from runs.models import Finding, LiveCalls, Watch
from runs.reporting.amounts import compact
from runs.reporting.unfinished_text import UnfinishedMask
from runs.web.presenters.live_state import LiveState

RENEW_SECONDS = 5
WATCH_LASTS = timedelta(seconds=3 * RENEW_SECONDS)
# What a page that shows the tree, and no agent, inspects.
NO_AGENT = ""


class CallsInFlight:
    def __init__(self, live: LiveState) -> None:
        self.live = live
        self._asked_for: set[str] = set()
        self._renew_at = 0.0
        self._masks: dict[str, UnfinishedMask] = {}

    def fragments(self, inspected: set[str]) -> dict[str, str]:
        """For each inspected agent, all that its page shows. So a page can join at any moment."""
        run, glimpses = self.live.run, dict[str, Glimpse]()
        if self.live.driven:
            self._ask({NO_AGENT, *(inspected & self.live.tree.nodes.keys())})
            row = LiveCalls.objects.filter(run_id=run.pk, lease_epoch=run.lease_epoch)
            glimpses = row.values_list("by_agent", flat=True).first() or {}
        self._masks = {agent: mask for agent, mask in self._masks.items() if agent in inspected}
        states = {
            agent: f"{glimpse['kind']} · {compact(glimpse['chars'])} chars"
            for agent, glimpse in glimpses.items()
        }
        return {agent: fragment(states, self._texts(agent, glimpses)) for agent in inspected}

    def _ask(self, agents: set[str]) -> None:
        if agents <= self._asked_for and time.monotonic() < self._renew_at:
            return
        self._asked_for, self._renew_at = agents, time.monotonic() + RENEW_SECONDS
        run_id, until = self.live.run.pk, Now() + WATCH_LASTS
        # A database that cannot be written can still show the rest of the page.
        with suppress(DatabaseError), transaction.atomic():
            Watch.objects.filter(run_id=run_id, until__lte=Now()).delete()
            Watch.objects.bulk_create(
                [Watch(run_id=run_id, agent=agent, until=until) for agent in sorted(agents)],
                update_conflicts=True,
                unique_fields=["run", "agent"],
                update_fields=["until"],
            )

    def _texts(self, agent: str, glimpses: dict[str, Glimpse]) -> dict[str, str]:
        """By the id of the element that shows each."""
        if agent not in glimpses or agent not in self.live.tree.nodes:
            return {}
        glimpse, mask = glimpses[agent], self._mask(agent)
        return {
            f"{kind}-{glimpse['call']}": mask(excerpt["text"], excerpt["is_cut"])
            for kind, excerpt in glimpse.get("excerpts", {}).items()
        }

    def _mask(self, agent: str) -> UnfinishedMask:
        if agent not in self._masks:
            about = Finding.objects.filter(verifiers=UUID(agent)).first()
            self._masks[agent] = UnfinishedMask(self.live.rows.mask.about(about))
        return self._masks[agent]


def fragment(states: dict[str, str], texts: dict[str, str]) -> str:
    """One element for all the calls: hundreds of swaps a second would keep the browser busy."""
    data = json.dumps({"states": states, "texts": texts}, ensure_ascii=False)
    return format_html('<div id="in-flight" hx-swap-oob="innerHTML">{}</div>', data)


NO_CALLS = fragment({}, {})

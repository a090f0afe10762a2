"""Tails a run's events once for the whole process, however many pages watch it."""

import asyncio
import logging
import time
from dataclasses import dataclass
from typing import Protocol

from asgiref.sync import sync_to_async
from django.db import close_old_connections

from runs.models import Run
from runs.web.presenters.live_calls import CallsInFlight
from runs.web.presenters.live_state import Fragments, LiveState

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.03
# Time passes and leases lapse without any event.
REDRAW_SECONDS = 1.0
CALLS_SECONDS = 0.25
RETRY_SECONDS = 2.0


class Watcher(Protocol):
    # An agent's id, or NO_AGENT. It is None on a page that does not show the calls in flight.
    inspects: str | None

    async def show_calls(self, fragment: str) -> None: ...

    async def show(self, changes: Fragments, cursor: str) -> None: ...

    async def show_deleted(self) -> None: ...


@dataclass(frozen=True)
class Cursor:
    """The point at which a page was last right."""

    seq: int
    driven: bool


_tails: dict[int, "Tail"] = {}


def watch(run_id: int, watcher: Watcher, cursor: Cursor) -> None:
    if run_id not in _tails:
        _tails[run_id] = Tail(run_id)
    _tails[run_id].watchers[watcher] = cursor


def unwatch(run_id: int, watcher: Watcher) -> None:
    if tail := _tails.get(run_id):
        tail.watchers.pop(watcher, None)
        if not tail.watchers:
            _tails.pop(run_id).task.cancel()


class Tail:
    def __init__(self, run_id: int) -> None:
        self.run_id = run_id
        # A watcher keeps its own cursor only until it has caught up.
        self.watchers: dict[Watcher, Cursor | None] = {}
        self.task = asyncio.create_task(self._follow())

    async def _follow(self) -> None:
        while True:
            try:
                await self._relay(await sync_to_async(LiveState)(self.run_id))
            except Run.DoesNotExist:
                for watcher in list(self.watchers):
                    await watcher.show_deleted()
            except Exception:
                # The database may come back, and the pages would otherwise freeze without a word.
                logger.exception("Cannot follow run %s", self.run_id)
                await sync_to_async(close_old_connections)()
                self.watchers = dict.fromkeys(self.watchers, Cursor(0, driven=True))
            await asyncio.sleep(RETRY_SECONDS)

    async def _relay(self, live: LiveState) -> None:
        redraw_at = time.monotonic() + REDRAW_SECONDS
        calls, calls_at = CallsInFlight(live), 0.0
        while True:
            # Taken first: the state must be no older than the pages that join.
            watchers = dict(self.watchers)
            is_due = any(watchers.values()) or time.monotonic() > redraw_at
            if is_due or await sync_to_async(live.is_behind)():
                redraw_at = time.monotonic() + REDRAW_SECONDS
                await self._send(live, await sync_to_async(live.advance)(), watchers)
            if time.monotonic() > calls_at:
                await self._send_calls(calls)
                calls_at = time.monotonic() + CALLS_SECONDS
            await asyncio.sleep(POLL_SECONDS)

    async def _send_calls(self, calls: CallsInFlight) -> None:
        if wanted := {w: w.inspects for w in self.watchers if w.inspects is not None}:
            fragments = await sync_to_async(calls.fragments)(set(wanted.values()))
            for watcher, agent in wanted.items():
                if watcher in self.watchers:
                    await watcher.show_calls(fragments[agent])

    async def _send(
        self, live: LiveState, changes: Fragments, watchers: dict[Watcher, Cursor | None]
    ) -> None:
        for watcher, cursor in watchers.items():
            missed = cursor and await sync_to_async(live.since)(cursor.seq, cursor.driven)
            if watcher in self.watchers:
                self.watchers[watcher] = None
                await watcher.show(missed or changes, live.cursor())

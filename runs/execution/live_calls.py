"""Passes on how the calls in flight are going, through the database, while a page is watching.

The database is all that a driver and a server share in every deployment.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NotRequired, TypedDict, TypeVar

from django.db import Error, transaction
from django.db.models.functions import Now

from runs.engine.agent.records import Call, CallState
from runs.engine.llm.messages import Delta
from runs.execution.db_writer import DbWriter
from runs.execution.lease import LeaseLost
from runs.models import LiveCalls, Watch
from runs.models.storable import storable

logger = logging.getLogger(__name__)

T = TypeVar("T")

PUBLISH_SECONDS = 0.4
# Of a call's thinking, and of its writing, only the end is kept.
KEPT_CHARS = 8000


class Excerpt(TypedDict):
    text: str
    is_cut: bool


class Glimpse(TypedDict):
    """A call as it stands. It has excerpts, by kind, only if its agent is being inspected."""

    call: str
    kind: str
    chars: int
    excerpts: NotRequired[dict[str, Excerpt]]


@dataclass
class Stream:
    call: Call
    kind: str = ""
    chars: Counter[str] = field(default_factory=Counter)
    ends: dict[str, str] = field(default_factory=dict)

    def add(self, delta: Delta) -> None:
        self.kind = delta.kind
        self.chars[delta.kind] += len(delta.text)
        self.ends[delta.kind] = (self.ends.get(delta.kind, "") + delta.text)[-KEPT_CHARS:]

    def glimpse(self, with_text: bool) -> Glimpse:
        glimpse = Glimpse(call=str(self.call.id), kind=self.kind, chars=self.chars.total())
        if with_text:
            glimpse["excerpts"] = {
                kind: Excerpt(text=whole_characters(end), is_cut=self.chars[kind] > len(end))
                for kind, end in self.ends.items()
            }
        return glimpse


def whole_characters(text: str) -> str:
    """A stream can break between the halves of a character, and a half cannot be sent on."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


class Publisher:
    def __init__(self, writer: DbWriter) -> None:
        self.writer, self.lease = writer, writer.lease
        self._streams: dict[str, Stream] = {}
        self._published: dict[str, Glimpse] = {}

    def hear(self, call: Call, delta: Delta) -> None:
        stream = self._streams.get(agent := str(call.agent_id))
        if stream is None or stream.call is not call:
            stream = self._streams[agent] = Stream(call)
        stream.add(delta)

    @contextmanager
    def publishing(self) -> Iterator[None]:
        task = asyncio.create_task(self._publish_for_ever())
        try:
            yield
        finally:
            task.cancel()

    async def _publish_for_ever(self) -> None:
        while True:
            await asyncio.sleep(PUBLISH_SECONDS)
            await self.publish()

    async def publish(self) -> None:
        """At most one write, however many calls there are, and none if nobody would see it."""
        watched = await self._try(self._watched) if self._streams else None
        self._streams = {
            agent: stream
            for agent, stream in self._streams.items()
            if stream.call.state == CallState.SENT
        }
        glimpses = {
            agent: stream.glimpse(with_text=agent in watched)
            for agent, stream in self._streams.items()
            if watched
        }
        if glimpses != self._published and await self._try(partial(self._write, glimpses)):
            self._published = glimpses

    async def clear(self) -> None:
        """It takes what a driver that died has left, too."""
        await self._try(self._delete)

    async def _try(self, work: Callable[[], T]) -> T | None:
        """No run is paused for a page's sake. Its own writes meet the same trouble, and say so."""

        def attempt() -> T | None:
            try:
                return work()
            except (Error, LeaseLost) as error:
                logger.debug("Run %s cannot tell of its calls: %r", self.lease.run_id, error)
                return None

        return await self.writer.do(attempt)

    def _watched(self) -> set[str]:
        watches = Watch.objects.filter(run_id=self.lease.run_id, until__gt=Now())
        return set(watches.values_list("agent", flat=True))

    @transaction.atomic
    def _write(self, glimpses: dict[str, Glimpse]) -> bool:
        self.lease.renew()
        run_id, epoch = self.lease.run_id, self.lease.epoch
        LiveCalls(run_id=run_id, lease_epoch=epoch, by_agent=storable(glimpses)).save()
        return True

    @transaction.atomic
    def _delete(self) -> None:
        self.lease.renew()
        LiveCalls.objects.filter(run_id=self.lease.run_id).delete()
        Watch.objects.filter(run_id=self.lease.run_id).delete()

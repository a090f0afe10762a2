"""Admits a call when there is a free slot, room in the budget, and a run that goes on."""

import asyncio
import heapq
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, IntEnum, auto
from functools import partial
from itertools import count
from typing import NoReturn

from runs.engine.agent.budget import Amount, Budget
from runs.engine.agent.shared_limit import Share

# Readers leave the last tenth of a cap to whoever checks what they found.
READERS_SHARE = Decimal("0.9")
# A reply that just landed may yet bring a smaller call, so a stall is judged after this quiet.
QUIET_SECONDS = 0.25


class Cause(Enum):
    PAUSE = auto()
    CANCEL = auto()
    # The process is leaving, and another may take the run up.
    SHUTDOWN = auto()
    PROVIDER = auto()
    CRASH = auto()


@dataclass(frozen=True)
class Halt:
    cause: Cause
    reason: str = ""


class Halted(Exception):
    """The agent cannot go on for now. It stays open, and a resume continues it."""


class AwaitingPerson(Halted):
    """The agent cannot go on until someone answers it."""


class Priority(IntEnum):
    """Who goes first."""

    # Picked to end a stall, since it fits what is left of the cap.
    UNSTALLING = auto()
    LEADING = auto()
    # Under a cap, checking what was found comes before reading more.
    CHECKING_UNDER_CAP = auto()
    READING_ON = auto()
    READING = auto()
    CHECKING = auto()


@dataclass(order=True)
class Ticket:
    priority: Priority
    # Among equals the largest prompt goes first, since it will take longest.
    rank: tuple[int, int]
    share: Share = field(compare=False)
    reserved: Amount = field(compare=False)
    # Reserved in its place, if the cap has room when its turn comes.
    wanted: Amount | None = field(compare=False)
    admitted: asyncio.Future[None] = field(compare=False)
    throttlings_seen: int = field(compare=False, default=0)


class Limiter:
    def __init__(self, slots: int, budget: Budget, shares: Collection[Share]) -> None:
        """There is one share for each provider: a team's members may have their own."""
        self.budget, self._shares = budget, shares
        for share in shares:
            share.wake = partial(asyncio.get_running_loop().call_soon_threadsafe, self._admit)
        self.halt: Halt | None = None
        self._closed = asyncio.Event()
        self._slots = slots
        self._in_flight = 0
        self._reserved_in_flight = Amount()
        self._waiting: list[Ticket] = []
        self._arrivals = count()
        self._stall_check: asyncio.TimerHandle | None = None

    async def enter(
        self, share: Share, reserved: Amount, priority: Priority, wanted: Amount | None = None
    ) -> Ticket:
        self.check_open()
        loop = asyncio.get_running_loop()
        if priority == Priority.CHECKING and self.budget.is_capped:
            priority = Priority.CHECKING_UNDER_CAP
        rank = (-reserved.tokens, next(self._arrivals))
        ticket = Ticket(priority, rank, share, reserved, wanted, loop.create_future())
        heapq.heappush(self._waiting, ticket)
        # Not at once, so that a whole wave is in line before its first slot is given.
        loop.call_soon(self._admit)
        await ticket.admitted
        return ticket

    def leave(self, ticket: Ticket, used: Amount) -> None:
        self._in_flight -= 1
        self._reserved_in_flight -= ticket.reserved
        self.budget.committed += used - ticket.reserved
        ticket.share.give_back()
        self._admit()

    def could_afford(self, amount: Amount) -> bool:
        """Whether it fits the cap, if the calls in flight turn out to cost little."""
        return self.budget.fits(amount - self._reserved_in_flight)

    def close(self, halt: Halt) -> None:
        """Send nothing more. The first reason stands, unless the run is then cancelled."""
        if self.halt is None or halt.cause == Cause.CANCEL:
            self.halt = halt
        self._closed.set()
        for share in self._shares:
            share.step_out()
        while self._waiting:
            if not (admitted := self._waiting.pop().admitted).done():
                admitted.set_exception(Halted())

    def stop(self, cause: Cause, reason: str) -> NoReturn:
        """Close, and halt the agent that found the reason."""
        self.close(Halt(cause, reason))
        raise Halted

    def check_open(self) -> None:
        if self.halt:
            raise Halted

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._closed.wait(), seconds)
        self.check_open()

    def _admit(self) -> None:
        if self._stall_check:
            self._stall_check.cancel()
        full: set[Share] = set()
        passed_over = []
        while self._waiting and self._in_flight < self._slots and len(full) < len(self._shares):
            first = self._waiting[0]
            is_reader = first.priority in (Priority.READING_ON, Priority.READING)
            if not self.budget.fits(first.reserved, READERS_SHARE if is_reader else Decimal(1)):
                break
            heapq.heappop(self._waiting)
            if first.share not in full and first.share.take():
                self._let_in(first)
            else:
                full.add(first.share)
                passed_over.append(first)
        for ticket in passed_over:
            heapq.heappush(self._waiting, ticket)
        for share in self._shares:
            if share not in full:
                share.step_out()
        if self._waiting and not self._in_flight and not full:
            self._stall_check = asyncio.get_running_loop().call_later(QUIET_SECONDS, self._unstall)

    def _unstall(self) -> None:
        """Nothing is in flight to give money back: let in whoever fits, or else pause."""
        fitting = [ticket for ticket in self._waiting if self.budget.fits(ticket.reserved)]
        if fitting:
            min(fitting).priority = Priority.UNSTALLING
            heapq.heapify(self._waiting)
            self._admit()
        elif self._waiting:
            smallest = min(self._waiting, key=lambda ticket: ticket.reserved.tokens)
            self.close(Halt(Cause.PAUSE, self.budget.explain_shortage(smallest.reserved)))

    def _let_in(self, ticket: Ticket) -> None:
        if ticket.wanted and self.budget.fits(ticket.wanted, READERS_SHARE):
            ticket.reserved = ticket.wanted
        self._in_flight += 1
        self._reserved_in_flight += ticket.reserved
        self.budget.committed += ticket.reserved
        ticket.throttlings_seen = ticket.share.limit.throttlings
        ticket.admitted.set_result(None)

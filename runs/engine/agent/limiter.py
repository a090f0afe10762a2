"""Admits a call when there is a free slot, room in the budget, and a run that goes on."""

import asyncio
import heapq
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, IntEnum, auto
from itertools import count

from runs.engine.agent.budget import Amount, Budget

# Readers leave the last tenth of a cap to whoever checks what they found.
READERS_SHARE = Decimal("0.9")
# A reply that just landed may yet bring a smaller call, so a stall is judged after this quiet.
QUIET_SECONDS = 0.25
SLOTS_KEPT_WHEN_THROTTLED = 0.7
SLOTS_GAINED_PER_REPLY = 0.25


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
    reserved: Amount = field(compare=False)
    admitted: asyncio.Future[None] = field(compare=False)
    throttlings_seen: int = field(compare=False, default=0)


class Limiter:
    def __init__(self, slots: int, budget: Budget) -> None:
        self.budget = budget
        self.halt: Halt | None = None
        self._closed = asyncio.Event()
        self._max_slots = slots
        self._slots = float(slots)
        self._throttlings = 0
        self._in_flight = 0
        self._waiting: list[Ticket] = []
        self._arrivals = count()
        self._stall_check: asyncio.TimerHandle | None = None

    async def enter(self, reserved: Amount, priority: Priority) -> Ticket:
        self.check_open()
        loop = asyncio.get_running_loop()
        if priority == Priority.CHECKING and self.budget.is_capped:
            priority = Priority.CHECKING_UNDER_CAP
        rank = (-reserved.tokens, next(self._arrivals))
        ticket = Ticket(priority, rank, reserved, loop.create_future())
        heapq.heappush(self._waiting, ticket)
        # Not at once, so that a whole wave is in line before its first slot is given.
        loop.call_soon(self._admit)
        await ticket.admitted
        return ticket

    def leave(self, ticket: Ticket, used: Amount) -> None:
        self._in_flight -= 1
        self.budget.committed += used - ticket.reserved
        self._admit()

    def speed_up(self) -> None:
        self._slots = min(self._max_slots, self._slots + SLOTS_GAINED_PER_REPLY)

    def slow_down(self, ticket: Ticket) -> None:
        # Calls that were sent together are refused together, and count as one signal.
        if ticket.throttlings_seen == self._throttlings:
            self._throttlings += 1
            self._slots = max(1, min(self._slots, self._in_flight) * SLOTS_KEPT_WHEN_THROTTLED)

    def close(self, halt: Halt) -> None:
        """Send nothing more. The first reason stands, unless the run is then cancelled."""
        if self.halt is None or halt.cause == Cause.CANCEL:
            self.halt = halt
        self._closed.set()
        while self._waiting:
            if not (admitted := self._waiting.pop().admitted).done():
                admitted.set_exception(Halted())

    def check_open(self) -> None:
        if self.halt:
            raise Halted

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._closed.wait(), seconds)
        self.check_open()

    def _admit(self) -> None:
        while self._waiting and self._in_flight < int(self._slots):
            first = self._waiting[0]
            is_reader = first.priority in (Priority.READING_ON, Priority.READING)
            if not self.budget.fits(first.reserved, READERS_SHARE if is_reader else Decimal(1)):
                break
            self._let_in(heapq.heappop(self._waiting))
        if self._stall_check:
            self._stall_check.cancel()
        if self._waiting and not self._in_flight:
            self._stall_check = asyncio.get_running_loop().call_later(QUIET_SECONDS, self._unstall)

    def _unstall(self) -> None:
        """Nothing is in flight to give money back: let in whoever fits, or else pause."""
        fitting = [ticket for ticket in self._waiting if self.budget.fits(ticket.reserved)]
        if fitting:
            self._waiting.remove(first := min(fitting))
            heapq.heapify(self._waiting)
            self._let_in(first)
        elif self._waiting:
            smallest = min(self._waiting, key=lambda ticket: ticket.reserved.tokens)
            self.close(Halt(Cause.PAUSE, self.budget.explain_shortage(smallest.reserved)))

    def _let_in(self, ticket: Ticket) -> None:
        self._in_flight += 1
        self.budget.committed += ticket.reserved
        ticket.throttlings_seen = self._throttlings
        ticket.admitted.set_result(None)

"""One limit on calls at once for all the runs in this process that use an endpoint and a key.

Each run has its own thread and event loop, so one lock guards all that is here.
"""

import math
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

SLOTS_KEPT_WHEN_THROTTLED = 0.7
SLOTS_GAINED_PER_REPLY = 0.25


@dataclass
class SharedLimit:
    # What the provider seems to allow, and the lowest limit that an admin set for any run here.
    learned: float = math.inf
    fixed: float = math.inf
    taken: int = 0
    # Replies, and pieces of streamed ones: while it grows, the provider is serving someone.
    signs_of_life: int = 0
    throttlings: int = 0
    shares: list["Share"] = field(default_factory=list)
    # Those who want a slot, longest waiting first.
    line: list["Share"] = field(default_factory=list)

    @property
    def has_room(self) -> bool:
        return self.taken + 1 <= min(self.learned, self.fixed)


_lock = threading.Lock()
_limits: dict[Hashable, SharedLimit] = {}


class Share:
    """One run's part of a limit. A free slot goes to the waiting run that holds the fewest."""

    def __init__(self, account: Hashable, fixed: int | None = None) -> None:
        # Called from any thread, when a slot has been put aside for this run.
        self.wake: Callable[[], object] = lambda: None
        self._account, self._fixed = account, fixed or math.inf
        self._held = 0
        self._has_one_aside = False
        with _lock:
            self.limit = _limits.setdefault(account, SharedLimit())
            self.limit.shares.append(self)
            self.limit.fixed = min(self.limit.fixed, self._fixed)

    def take(self) -> bool:
        """Take a slot, or else stand in line for one."""
        with _lock:
            if self._has_one_aside:
                self._has_one_aside = False
                return True
            if self.limit.has_room:
                self._count(1)
                return True
            if self not in self.limit.line:
                self.limit.line.append(self)
            return False

    def give_back(self) -> None:
        with _lock:
            self._count(-1)
            self._hand_out()

    def step_out(self) -> None:
        """Leave the line, and pass on a slot that was put aside."""
        with _lock:
            if self in self.limit.line:
                self.limit.line.remove(self)
            if self._has_one_aside:
                self._has_one_aside = False
                self._count(-1)
                self._hand_out()

    def hear(self) -> None:
        with _lock:
            self.limit.signs_of_life += 1

    def speed_up(self) -> None:
        with _lock:
            self.limit.signs_of_life += 1
            self.limit.learned += SLOTS_GAINED_PER_REPLY
            self._hand_out()

    def slow_down(self, throttlings_seen: int) -> None:
        limit = self.limit
        with _lock:
            # Calls that were sent together are refused together, and count as one signal.
            if throttlings_seen == limit.throttlings:
                limit.throttlings += 1
                limit.learned = max(1, min(limit.learned, limit.taken) * SLOTS_KEPT_WHEN_THROTTLED)

    def close(self) -> None:
        """Give up every slot. What was learned is forgotten when the last run has left."""
        self.step_out()
        limit = self.limit
        with _lock:
            if self not in limit.shares:
                return
            limit.shares.remove(self)
            limit.fixed = min((share._fixed for share in limit.shares), default=math.inf)
            self._count(-self._held)
            self._hand_out()
            if not limit.shares:
                del _limits[self._account]

    def _count(self, slots: int) -> None:
        self._held += slots
        self.limit.taken += slots

    def _hand_out(self) -> None:
        """Afterwards nobody is in line while there is room, so `take` jumps no queue."""
        line = self.limit.line
        while line and self.limit.has_room:
            line.remove(first := min(line, key=lambda share: share._held))
            first._count(1)
            first._has_one_aside = True
            first.wake()

"""Whether a failed call is tried again, and after how long."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from runs.engine.agent.limiter import Cause, Limiter
from runs.engine.agent.shared_limit import SharedLimit
from runs.engine.llm.errors import BadRequest, RetryableError

MAX_ATTEMPTS = 12
# For an endpoint that has not been reached in this session: about three seconds in all.
MAX_ATTEMPTS_TO_CONNECT = 4
FIRST_BACKOFF_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 30.0
MAX_RETRY_AFTER_SECONDS = 600


@dataclass
class Retries:
    """The attempts at one reply. Other calls' success tells a bad request from an outage."""

    limiter: Limiter
    shared: SharedLimit
    # How many replies this run has had so far.
    replies_landed: Callable[[], int]
    tries: int = 0
    failures: int = 0
    failures_among_replies: int = 0
    throttlings: int = 0
    landed_before: int = 0
    shared_before: int = 0

    def begin_attempt(self) -> None:
        self.landed_before, self.shared_before = self.replies_landed(), self.shared.signs_of_life

    async def wait_or_give_up(self, error: RetryableError, was_reached: bool) -> None:
        """Return when the next attempt may go. Otherwise fail the request, or pause the run."""
        is_throttled = error.rate_limited and not error.in_mid_reply
        self.tries += 1
        self.failures += not is_throttled
        self.throttlings += is_throttled
        if not was_reached and self.tries >= MAX_ATTEMPTS_TO_CONNECT:
            self.limiter.stop(Cause.PAUSE, f"{error} Then resume.")
        wait = self._wait_asked_for(error)
        if self._has_attempts_left():
            await self.limiter.sleep(_backoff(self.tries, wait))
        if self._others_got_through():
            # Being throttled is then no failure of this call.
            self.throttlings = 0
        if self.replies_landed() > self.landed_before:
            self.failures_among_replies += not is_throttled
        if self._has_attempts_left():
            return
        if self.failures_among_replies >= MAX_ATTEMPTS - 1:
            raise BadRequest(message=f"Failed {self.failures} times. {error}") from error
        self.limiter.stop(
            Cause.PAUSE, f"The provider failed {self.tries} times: {error} Resume later."
        )

    def _wait_asked_for(self, error: RetryableError) -> float | None:
        wait = error.retry_after
        if wait is None or wait <= MAX_RETRY_AFTER_SECONDS:
            return wait
        if not (error.rate_limited and (self.shared.taken or self._others_got_through())):
            self.limiter.stop(Cause.PAUSE, f"{error} It asks for {wait:,.0f} s. Resume then.")
        return MAX_RETRY_AFTER_SECONDS

    def _others_got_through(self) -> bool:
        """Whether any run's call to this endpoint has, since the attempt began."""
        return self.shared.signs_of_life > self.shared_before

    def _has_attempts_left(self) -> bool:
        return self.failures + self.throttlings < MAX_ATTEMPTS


def _backoff(failures: int, retry_after: float | None) -> float:
    if retry_after is not None:
        return retry_after * random.uniform(1, 1.5)
    longest = min(
        FIRST_BACKOFF_SECONDS * 2.0 ** min(failures - 1, MAX_ATTEMPTS), MAX_BACKOFF_SECONDS
    )
    return longest * random.uniform(0.5, 1)

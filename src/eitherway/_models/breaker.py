"""A circuit breaker: once an endpoint is down, calls stop waiting for it."""

import math
from dataclasses import dataclass

FAILURES_TO_OPEN = 5
COOLDOWN_SECONDS = 5.0

# A call gets through an open breaker if it can wait this much longer than those that timed out.
_LONGER_TIMEOUT = 1.5


@dataclass(slots=True)
class Breaker:
    """Opens after a run of failed calls, lets one through after a cooldown, closes on a reply.

    A timeout shows only that the endpoint is slower than that call's timeout. So a decision with
    a tight deadline cannot shut out one that has time to wait.
    """

    failures: int = 0
    last_failure: str = ""
    timeouts: tuple[float, ...] = ()
    """The longest timeouts among the failed calls. An outright failure counts as infinite."""
    open_until: float = 0.0
    replied_at: float = -math.inf

    def blocks(self, now: float, timeout: float) -> bool:
        return now < self.open_until and timeout <= min(self.timeouts, default=0) * _LONGER_TIMEOUT

    def allow(self, now: float, timeout: float) -> bool:
        """Whether a call that can wait `timeout` seconds may go."""
        if self.blocks(now, timeout):
            return False
        if self.failures >= FAILURES_TO_OPEN and now >= self.open_until:
            self.open_until = now + COOLDOWN_SECONDS  # This call is the probe; the rest stay out.
        return True

    def replied(self, now: float) -> None:
        self.failures, self.timeouts, self.open_until, self.replied_at = 0, (), 0.0, now

    def timed_out(self, now: float, timeout: float) -> None:
        """Count a timeout as a failure, unless the server answered other calls meanwhile."""
        if self.replied_at < now - timeout:
            self.failed(now, "No reply in time.", timeout)

    def failed(self, now: float, detail: str, timeout: float = math.inf) -> None:
        self.failures += 1
        self.last_failure = detail
        self.timeouts = tuple(sorted((*self.timeouts, timeout), reverse=True)[:FAILURES_TO_OPEN])
        if self.failures >= FAILURES_TO_OPEN:
            self.open_until = now + COOLDOWN_SECONDS

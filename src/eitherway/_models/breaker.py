"""A circuit breaker: once an endpoint is down, calls stop waiting for it."""

import math
from dataclasses import dataclass

FAILURES_TO_OPEN = 5
COOLDOWN_SECONDS = 5.0

# A call gets through an open breaker if it can wait this much longer than those that timed out.
_MORE_PATIENT = 1.5


@dataclass(slots=True)
class Breaker:
    """Opens after a run of failed calls, lets one through after a cooldown, closes on a reply.

    A timeout shows only that the endpoint is slower than that call's patience. So a decision with
    a tight deadline cannot shut out one that has time to wait.
    """

    failures: int = 0
    last_failure: str = ""
    waited: tuple[float, ...] = ()
    """The longest that any calls of this run of failures were prepared to wait, longest first."""
    shut_until: float = 0.0
    replied_at: float = -math.inf

    def blocks(self, now: float, patience: float) -> bool:
        return now < self.shut_until and patience <= min(self.waited, default=0) * _MORE_PATIENT

    def admit(self, now: float, patience: float) -> bool:
        """Whether a call that can wait `patience` seconds may go."""
        if self.blocks(now, patience):
            return False
        if self.failures >= FAILURES_TO_OPEN and now >= self.shut_until:
            self.shut_until = now + COOLDOWN_SECONDS  # This call is the probe; the rest stay out.
        return True

    def replied(self, now: float) -> None:
        self.failures, self.waited, self.shut_until, self.replied_at = 0, (), 0.0, now

    def timed_out(self, now: float, patience: float) -> None:
        """A server that answered others meanwhile is up: the tail of a burst must not shut it."""
        if self.replied_at < now - patience:
            self.failed(now, "No reply in time.", patience)

    def failed(self, now: float, detail: str, patience: float = math.inf) -> None:
        self.failures += 1
        self.last_failure = detail
        self.waited = tuple(sorted((*self.waited, patience), reverse=True)[:FAILURES_TO_OPEN])
        if self.failures >= FAILURES_TO_OPEN:
            self.shut_until = now + COOLDOWN_SECONDS

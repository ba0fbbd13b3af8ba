"""A circuit breaker: once a model is down for a decision, its calls stop waiting for it."""

import math
from dataclasses import dataclass, field

from eitherway._base.notices import log
from eitherway._models.exchange import Failure

FAILURES_TO_OPEN = 5
COOLDOWN_SECONDS = 5.0

# A call gets through an open breaker if it can wait this much longer than those that timed out.
_LONGER_TIMEOUT = 1.5


@dataclass(slots=True)
class Breaker:
    """Opens after a run of failed calls, lets one through after a cooldown, closes on a reply.

    It blocks only calls that are like those that failed. Timeouts do not block a call that can wait
    longer, and failures on a few inputs do not block other inputs.
    """

    decision: str = ""
    target: str = ""
    """The model and its server, in words."""
    failures: int = 0
    last_failure: str = ""
    timeouts: tuple[float, ...] = ()
    """The longest timeouts among the failed calls. An outright failure counts as infinite."""
    inputs: set[int] = field(default_factory=set)
    """Hashes of the first few inputs that failed."""
    open_until: float = 0.0
    replied_at: float = -math.inf

    @property
    def is_open(self) -> bool:
        return self.failures >= FAILURES_TO_OPEN

    def blocks(self, now: float, timeout: float, input_hash: int) -> bool:
        return (
            now < self.open_until
            and timeout <= min(self.timeouts, default=0) * _LONGER_TIMEOUT
            and (input_hash in self.inputs or len(self.inputs) >= FAILURES_TO_OPEN)
        )

    def allow(self, now: float, timeout: float, input_hash: int) -> bool:
        """Whether a call that can wait `timeout` seconds may go."""
        if self.blocks(now, timeout, input_hash):
            return False
        if self.is_open and now >= self.open_until:
            self.open_until = now + COOLDOWN_SECONDS  # This call is the probe; the rest stay out.
        return True

    def replied(self, now: float) -> None:
        if self.is_open:
            self._announce("closed: the model replies again.")
        self.failures, self.timeouts, self.open_until, self.replied_at = 0, (), 0.0, now
        self.inputs.clear()

    def timed_out(self, now: float, until: float, timeout: float, input_hash: int) -> None:
        """Count a timeout as a failure, unless the server answered other calls meanwhile."""
        if self.replied_at < until - timeout:  # Not from `now`, since a timer can fire late.
            self.failed(now, "No reply in time.", input_hash, timeout)

    def failed(self, now: float, detail: str, input_hash: int, timeout: float = math.inf) -> None:
        self.failures += 1
        self.last_failure = detail
        self.timeouts = tuple(sorted((*self.timeouts, timeout), reverse=True)[:FAILURES_TO_OPEN])
        if len(self.inputs) < FAILURES_TO_OPEN:
            self.inputs.add(input_hash)
        if self.is_open:
            self.open_until = now + COOLDOWN_SECONDS
        if self.failures == FAILURES_TO_OPEN:
            self._announce(f"opened after {self.failures} failed calls. {detail}")

    def refusal(self) -> Failure:
        detail = f"The breaker is open: the last {self.failures} calls to {self.target} failed."
        return Failure("unavailable", f"{detail} {self.last_failure}")

    def _announce(self, change: str) -> None:
        log(f"The breaker of {self.decision!r} for {self.target} {change}")


class Breakers(dict[str, Breaker]):
    """One for each decision: a prompt that is slow or fails must not cut off the others."""

    def __init__(self, target: str) -> None:
        self._target = target

    def __missing__(self, decision: str) -> Breaker:
        return self.setdefault(decision, Breaker(decision, self._target))

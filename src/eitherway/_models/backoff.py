"""Pauses after failures: a call's own, and the one that all calls share after a 429."""

import math
from dataclasses import dataclass

from eitherway._base.rng import generator
from eitherway._models.exchange import Failure

MIN_ATTEMPT_SECONDS = 0.05
_FIRST_PAUSE_SECONDS = 0.1
_MAX_DOUBLINGS = 6
_MAX_RETRY_AFTER_SECONDS = 3600.0

# After this many refusals in a row, success is unlikely, and a call stakes less time on it.
_HOPEFUL_REFUSALS, _DOUBTFUL_SHARE = 2, 0.25


def own_pause(failures: int) -> float:
    """Exponential with full jitter, so that calls which failed together do not retry together."""
    return generator.uniform(0, _max_pause(failures))


def _max_pause(failures: int) -> float:
    return _FIRST_PAUSE_SECONDS * 2.0 ** min(failures - 1, _MAX_DOUBLINGS)


@dataclass(slots=True)
class SharedBackoff:
    """Holds back every call on a rate-limited account. One probes, and the rest follow it."""

    until: float = 0.0
    detail: str = ""
    _refusals: int = 0
    """In a row. Requests that were in flight together count as one."""
    _refused_at: float = -math.inf
    _probe_seconds: float = 0.0
    _probing: bool = False

    def refused(self, started: float, now: float, failure: Failure) -> None:
        # An infinite wait means a spent quota, which a payment can mend at any moment.
        asked = failure.retry_after if failure.retry_after < math.inf else 0.0
        pause = min(asked, _MAX_RETRY_AFTER_SECONDS)
        if started >= self._refused_at:
            self._refusals, self._refused_at = self._refusals + 1, now
            pause = max(pause, _max_pause(self._refusals) * generator.uniform(0.5, 1))
        self.until = max(0.0 if self._probing else self.until, now + pause)
        self.detail, self._probing = failure.detail, False
        # A refusal comes quickly, so a probe that has lasted twice as long was let in.
        self._probe_seconds = 2 * (now - started) + MIN_ATTEMPT_SECONDS

    def accepted(self) -> None:
        if self._probing:
            self.until = 0.0
        self._refusals, self._probing = 0, False

    def try_turn(self, now: float) -> bool:
        """Whether a request may go now."""
        if now < self.until:
            return False
        if self._refusals and not self._probing:
            self.until, self._probing = now + self._probe_seconds, True
        return True

    def is_worth_waiting(self, resume_at: float, started: float, deadline: float) -> bool:
        if self._refusals > _HOPEFUL_REFUSALS and not self._probing:
            deadline = started + (deadline - started) * _DOUBTFUL_SHARE
        return max(resume_at, self.until) + MIN_ATTEMPT_SECONDS <= deadline

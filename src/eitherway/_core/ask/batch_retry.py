"""Lets a batch's rows wait out a rate limit or a short outage, where a call would fall back."""

import asyncio
import math
from time import monotonic
from typing import Any

from eitherway._base.rng import generator
from eitherway._base.threads import Signal
from eitherway._base.waiting import Waiter
from eitherway._core.ask.answerers import first_cause
from eitherway._core.ask.prompting import Unavailable
from eitherway._core.run import Answerer, Run
from eitherway._models.exchange import Failure, Stopped

# Most rate limits are counted by the minute.
MAX_WAIT_SECONDS = {"unavailable": 30.0, "rate_limited": 90.0}

_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 0.2, 2.0
# A row that is `unavailable` this often while others are answered is itself at fault.
_MAX_LONE_FAILURES = 3


class BatchRetry:
    """Retries a batch's rows during an outage, as long as any row was answered within the limit.

    Past the limit they fall back without waiting, until the model answers one again.
    """

    def __init__(self, max_wait: float | None) -> None:
        self._limits = (
            MAX_WAIT_SECONDS if max_wait is None else dict.fromkeys(MAX_WAIT_SECONDS, max_wait)
        )
        self._failing_since: float | None = None
        self._answers = 0
        self.ended = Signal()
        """Set when nobody wants the batch's outcomes any more."""

    async def answer(self, answerer: Answerer, run: Run, waiter: Waiter) -> Any:
        """Call `answerer`, and retry after a pause, with a new deadline each time."""
        if run.context.in_background:
            return await answerer(run, waiter)
        pause, lone_failures, answers_before = _FIRST_PAUSE_SECONDS, 0, math.inf
        while True:
            context = run.context
            # With a `max_wait` shorter than the deadline, the row can wait longer inside its try.
            context.can_restart = self._limits["rate_limited"] > context.until - monotonic()
            try:
                value = await answerer(run, waiter)
            except Exception as error:
                self._drop_if_ended()
                reason, retry_after = _fault_of(error)
                lone_failures += reason == "unavailable" and self._answers > answers_before
                if lone_failures >= _MAX_LONE_FAILURES or not self._may_wait(reason, retry_after):
                    raise
                answers_before = self._answers
                resume_at = monotonic() + retry_after + pause * generator.uniform(0.5, 1)
                await waiter.wait(self.ended, resume_at)
                self._drop_if_ended()
            else:
                self._answers += 1
                self._failing_since = None
                return value
            if run.context.is_stopped():
                raise Stopped
            pause = min(2 * pause, _MAX_PAUSE_SECONDS)
            run.renew_deadline()

    def _drop_if_ended(self) -> None:
        """A row that was abandoned, as by Ctrl-C, must not be logged as the model's failure."""
        if self.ended.is_set:
            raise asyncio.CancelledError

    def _may_wait(self, reason: str, retry_after: float) -> bool:
        if reason not in self._limits:
            return False
        now, since = monotonic(), self._failing_since
        since = now if since is None else since
        may_wait = now + retry_after - since < self._limits[reason]
        # One server's "not for an hour" or "out of credit" holds for the other rows too.
        self._failing_since = since if may_wait or reason == "unavailable" else -math.inf
        return may_wait


def _fault_of(error: Exception) -> tuple[str, float]:
    """The reason that the call would fall back with, and how long the server asked us to wait."""
    if isinstance(cause := first_cause(error), Failure):
        return cause.reason, cause.retry_after
    return "unavailable" if isinstance(cause, Unavailable) else "error", 0.0

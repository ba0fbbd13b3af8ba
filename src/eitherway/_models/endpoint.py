"""One model on one server: its queue, its circuit breaker and its retries."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from eitherway._base.rng import generator
from eitherway._base.waiting import DeadlineExceeded
from eitherway._models.breaker import Breaker
from eitherway._models.exchange import Attempt, CallContext, Failure, Reply
from eitherway._models.semaphore import Semaphore

MAX_ATTEMPTS = 3
_FIRST_BACKOFF_SECONDS = 0.1
_MAX_DOUBLINGS = 6
_MIN_ATTEMPT_SECONDS = 0.05
_TIMER_SLACK_SECONDS = 0.005

SendOnce = Callable[[], Awaitable[Reply]]


class Clock(NamedTuple):
    now: Callable[[], float] = time.monotonic
    sleep: Callable[[float], Awaitable[object]] = asyncio.sleep


class Endpoint:
    def __init__(self, address: str, capacity: int, clock: Clock | None = None) -> None:
        self._address = address
        self._now, self._sleep = clock or Clock()
        self._slots = Semaphore(capacity)
        # Background work may fill only half of the slots, so that callers always find one.
        self._background_slots = Semaphore(max(1, capacity // 2))
        self._breaker = Breaker()

    async def send(
        self, model: str, send_once: SendOnce, context: CallContext, *, count_timeout: bool = True
    ) -> tuple[Reply, Attempt]:
        """Get a reply, or raise `Failure` or `DeadlineExceeded`. Cancel this at the deadline.

        Args:
            count_timeout: Whether being cancelled at the deadline counts against the server.
        """
        now = self._now()
        if self._breaker.blocks(now, context.until - now):
            raise self._breaker_is_open()
        queues = (self._background_slots, self._slots) if context.in_background else (self._slots,)
        acquired = []
        try:
            for queue in queues:
                await queue.acquire()
                acquired.append(queue)
            return await self._through_breaker(model, send_once, context, count_timeout)
        finally:
            for queue in acquired:
                queue.release()

    async def _through_breaker(
        self, model: str, send_once: SendOnce, context: CallContext, count_timeout: bool
    ) -> tuple[Reply, Attempt]:
        breaker, timeout = self._breaker, context.until - self._now()
        if timeout <= 0:
            raise DeadlineExceeded
        if not breaker.allow(self._now(), timeout):
            raise self._breaker_is_open()
        try:
            answered = await self._with_retries(model, send_once, context)
        except asyncio.CancelledError:
            # Cancelled before the deadline, it is the caller who gave up.
            if count_timeout and self._now() >= context.until - _TIMER_SLACK_SECONDS:
                breaker.timed_out(self._now(), timeout)
            raise
        except Failure as failure:
            if failure.reason == "unavailable":
                breaker.failed(self._now(), failure.detail)
            else:
                breaker.replied(self._now())
            raise
        breaker.replied(self._now())
        return answered

    async def _with_retries(
        self, model: str, send_once: SendOnce, context: CallContext
    ) -> tuple[Reply, Attempt]:
        tries = 0
        while True:
            tries += 1
            context.attempts.append(attempt := Attempt(model, self._now()))
            try:
                reply = await send_once()
            except Failure as failure:
                attempt.ended, attempt.replied = self._now(), failure.replied
                attempt.fail(failure)
                if failure.reason != "invalid":  # An error is not billed; an unread reply is.
                    attempt.tokens = (0, 0)
                pause = failure.retry_after + _backoff(tries)
                # The next try is likely to take as long as this one did.
                needed = pause + max(attempt.ended - attempt.started, _MIN_ATTEMPT_SECONDS)
                transient = failure.reason == "rate_limited" or (
                    failure.reason == "unavailable" and tries < MAX_ATTEMPTS
                )
                if not transient or attempt.ended + needed > context.until:
                    raise
                await self._sleep(pause)
            else:
                attempt.ended, attempt.replied = self._now(), True
                attempt.result, attempt.tokens = "answered", reply.tokens
                return reply, attempt

    def _breaker_is_open(self) -> Failure:
        return Failure(
            "unavailable",
            f"The breaker is open: the last {self._breaker.failures} calls to {self._address} "
            f"failed. {self._breaker.last_failure}",
        )


def _backoff(tries: int) -> float:
    """Exponential with full jitter, so that calls which failed together do not retry together."""
    return generator.uniform(0, _FIRST_BACKOFF_SECONDS * 2 ** min(tries - 1, _MAX_DOUBLINGS))

"""Gets one reply from a model: through the queue and the breaker, with retries."""

import asyncio
from contextvars import ContextVar
from functools import lru_cache
from time import monotonic

from eitherway._base.loops import role_here
from eitherway._base.process import at_fork
from eitherway._base.rng import generator
from eitherway._base.waiting import DeadlineExceeded
from eitherway._models.breaker import Breaker
from eitherway._models.exchange import Attempt, Failure, Provider, Reply, Request
from eitherway._models.model import ModelLike
from eitherway._models.providers import provider_for
from eitherway._models.slots import Slots

MAX_ATTEMPTS = 3
_FIRST_BACKOFF_SECONDS = 0.1
_MAX_DOUBLINGS = 6
_SHORTEST_USEFUL_SECONDS = 0.05
_TIMER_SLACK_SECONDS = 0.005

nobody_waits = ContextVar("nobody_waits", default=False)
"""True in background work, which may fill only half of an endpoint's slots."""


async def send(
    model: ModelLike, request: Request, until: float, attempts: list[Attempt]
) -> tuple[Reply, Attempt]:
    """Raises `Failure` or `DeadlineExceeded`. Whoever runs this cancels it at `until`."""
    provider = provider_for(model)
    slots, background_slots, breaker = _shared_by(provider.address, provider.capacity)
    now = monotonic()
    if breaker.blocks(now, until - now):
        raise _shut_out(provider, breaker)
    taken = []
    try:
        for queue in (background_slots, slots) if nobody_waits.get() else (slots,):
            await queue.take()
            taken.append(queue)
        now = monotonic()
        if now >= until:
            raise DeadlineExceeded
        if not breaker.admit(now, until - now):
            raise _shut_out(provider, breaker)
        try:
            answered = await _with_retries(provider, request, until, attempts)
        except (Failure, asyncio.CancelledError) as error:
            _tell(breaker, error, until, patience=until - now)
            raise
        breaker.replied(monotonic())
        return answered
    finally:
        for queue in taken:
            queue.give_back()


@lru_cache(maxsize=1024)
def _shared_by(address: str, capacity: int) -> tuple[Slots, Slots, Breaker]:
    return Slots(capacity), Slots(max(1, capacity // 2)), Breaker()


at_fork(after_in_child=_shared_by.cache_clear)


def _shut_out(provider: Provider, breaker: Breaker) -> Failure:
    return Failure(
        "unavailable",
        f"The breaker is open: the last {breaker.failures} calls to {provider.address} failed. "
        f"{breaker.last_failure}",
    )


def _tell(breaker: Breaker, error: BaseException, until: float, patience: float) -> None:
    now = monotonic()
    if not isinstance(error, Failure):
        # Before the deadline, the caller gave up. On an app's loop, the app may have stalled it.
        if now >= until - _TIMER_SLACK_SECONDS and role_here() == "network":
            breaker.timed_out(now, patience)
    elif error.reason == "unavailable":
        breaker.failed(now, error.detail)
    else:
        breaker.replied(now)


async def _with_retries(
    provider: Provider, request: Request, until: float, attempts: list[Attempt]
) -> tuple[Reply, Attempt]:
    tries = 0
    while True:
        attempt = Attempt(monotonic())
        attempts.append(attempt)
        tries += 1
        try:
            reply = await provider.complete(request)
        except Failure as failure:
            attempt.ended, attempt.replied = monotonic(), failure.replied
            attempt.fail(failure)
            if failure.reason != "invalid":  # An error is not billed; an unread reply is.
                attempt.tokens = (0, 0)
            pause = failure.retry_after + _backoff(tries)
            # The next try is likely to take as long as this one did.
            needed = pause + max(attempt.ended - attempt.started, _SHORTEST_USEFUL_SECONDS)
            passing = failure.reason == "rate_limited" or (
                failure.reason == "unavailable" and tries < MAX_ATTEMPTS
            )
            if not passing or attempt.ended + needed > until:
                raise
            await asyncio.sleep(pause)
        else:
            attempt.ended, attempt.tokens, attempt.result = monotonic(), reply.tokens, "answered"
            attempt.replied = True
            return reply, attempt


def _backoff(tries: int) -> float:
    """Full jitter, so that calls which failed together do not come back together."""
    return generator.uniform(0, _FIRST_BACKOFF_SECONDS * 2 ** min(tries - 1, _MAX_DOUBLINGS))

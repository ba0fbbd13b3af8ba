"""Gets one reply from a model: through the queue and the breaker, with retries."""

import asyncio
import random
from collections.abc import Awaitable
from functools import lru_cache
from time import monotonic
from typing import TypeVar

from eitherway._base.process import at_fork
from eitherway._base.waiting import Late
from eitherway._models.breaker import Breaker
from eitherway._models.exchange import Attempt, Failure, Provider, Reply, Request
from eitherway._models.model import ModelLike
from eitherway._models.providers import provider_for
from eitherway._models.slots import Slots

T = TypeVar("T")

MAX_ATTEMPTS = 3
_FIRST_BACKOFF_SECONDS = 0.1
_SHORTEST_USEFUL_SECONDS = 0.05
_EARLY_SECONDS, _STALLED_SECONDS = 0.005, 0.25

_jitter = random.SystemRandom()


async def send(
    model: ModelLike, request: Request, until: float, attempts: list[Attempt]
) -> tuple[Reply, Attempt]:
    """Raises `Failure`. Whoever runs this cancels it at `until`."""
    provider = provider_for(model)
    slots, breaker = _shared_by(provider.address, provider.capacity)
    now = monotonic()
    if breaker.blocks(now, until - now):
        raise _shut_out(provider, breaker)
    await slots.take()
    try:
        now = monotonic()
        if now >= until:
            raise Late
        if not breaker.admit(now, until - now):
            raise _shut_out(provider, breaker)
        return await _reported_to(breaker, _with_retries(provider, request, until, attempts), until)
    finally:
        slots.give_back()


@lru_cache(maxsize=1024)
def _shared_by(address: str, capacity: int) -> tuple[Slots, Breaker]:
    return Slots(capacity), Breaker()


at_fork(after_in_child=_shared_by.cache_clear)


def _shut_out(provider: Provider, breaker: Breaker) -> Failure:
    return Failure(
        "unavailable",
        f"The breaker is open: the last {breaker.failures} calls to {provider.address} failed. "
        f"{breaker.last_failure}",
    )


async def _reported_to(breaker: Breaker, work: Awaitable[T], until: float) -> T:
    patience = until - monotonic()
    try:
        result = await work
    except Failure as failure:
        if failure.reason == "unavailable":
            breaker.failed(monotonic(), failure.detail)
        else:
            breaker.replied()
        raise
    except asyncio.CancelledError:
        # If earlier, the caller gave up; if later, our own loop stalled. Neither is an outage.
        if -_EARLY_SECONDS <= monotonic() - until <= _STALLED_SECONDS:
            breaker.failed(monotonic(), "No reply in time.", patience)
        raise
    breaker.replied()
    return result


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
            attempt.ended = monotonic()
            attempt.fail(failure)
            if failure.reason != "invalid":  # An error is not billed; an unread reply is.
                attempt.tokens = (0, 0)
            pause = failure.retry_after + _backoff(tries)
            # The next try is likely to take as long as this one did.
            needed = pause + max(attempt.ended - attempt.started, _SHORTEST_USEFUL_SECONDS)
            passing = failure.reason in ("unavailable", "rate_limited")
            if not passing or tries == MAX_ATTEMPTS or attempt.ended + needed > until:
                raise
            await asyncio.sleep(pause)
        else:
            attempt.ended, attempt.tokens, attempt.result = monotonic(), reply.tokens, "answered"
            return reply, attempt


def _backoff(tries: int) -> float:
    """Full jitter, so that calls which failed together do not come back together."""
    return _jitter.uniform(0, _FIRST_BACKOFF_SECONDS * 2 ** (tries - 1))

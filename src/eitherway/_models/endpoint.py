"""Gets one reply from a model: through the queue and the breaker, with retries."""

import asyncio
import random
from functools import lru_cache
from time import monotonic

from eitherway._base.process import at_fork
from eitherway._models.breaker import Breaker
from eitherway._models.exchange import Attempt, Failure, Provider, Reply, Request
from eitherway._models.model import ModelLike
from eitherway._models.providers import provider_for

MAX_ATTEMPTS = 3
_FIRST_BACKOFF_SECONDS = 0.1
_SHORTEST_USEFUL_SECONDS = 0.05
# Timers may fire this much early.
_CLOCK_SLACK_SECONDS = 0.002

_jitter = random.SystemRandom()


async def send(
    model: ModelLike, request: Request, until: float, attempts: list[Attempt]
) -> tuple[Reply, Attempt]:
    """Runs on the network loop, and is cancelled at `until`. Raises `Failure`."""
    provider = provider_for(model)
    return await _endpoint(provider.address, provider.capacity).send(
        provider, request, until, attempts
    )


class _Endpoint:
    """What all calls to one model on one server share."""

    def __init__(self, capacity: int) -> None:
        self._slots = asyncio.Semaphore(capacity)
        self._breaker = Breaker()

    async def send(
        self, provider: Provider, request: Request, until: float, attempts: list[Attempt]
    ) -> tuple[Reply, Attempt]:
        now = monotonic()
        if self._breaker.blocks(now, until - now):
            raise self._shut(provider)
        async with self._slots:
            now = monotonic()
            if now >= until:
                raise Failure("timeout", "The deadline came before the model could be asked.")
            if not self._breaker.admit(now, until - now):
                raise self._shut(provider)
            try:
                answered = await _with_retries(provider, request, until, attempts)
            except Failure as failure:
                if failure.reason == "unavailable":
                    self._breaker.failed(monotonic(), failure.detail)
                else:
                    self._breaker.replied()
                raise
            except asyncio.CancelledError:
                if monotonic() >= until - _CLOCK_SLACK_SECONDS:
                    self._breaker.failed(monotonic(), "No reply in time.", patience=until - now)
                raise
            self._breaker.replied()
            return answered

    def _shut(self, provider: Provider) -> Failure:
        return Failure(
            "unavailable",
            f"The breaker is open: the last {self._breaker.failures} calls to {provider.address} "
            f"failed. {self._breaker.last_failure}",
        )


@lru_cache(maxsize=1024)
def _endpoint(address: str, capacity: int) -> _Endpoint:
    return _Endpoint(capacity)


at_fork(after_in_child=_endpoint.cache_clear)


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

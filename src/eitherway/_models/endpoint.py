"""One model on one server: its queue, its circuit breakers and its retries."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from typing import NamedTuple

from eitherway._base.waiting import DeadlineExceeded
from eitherway._models.backoff import MIN_ATTEMPT_SECONDS, SharedBackoff, own_pause
from eitherway._models.breaker import Breakers
from eitherway._models.exchange import (
    Attempt,
    CallContext,
    Failure,
    Provider,
    Reply,
    Request,
    Stopped,
    Tokens,
)
from eitherway._models.semaphore import Semaphore

MAX_ATTEMPTS = 3
_TIMER_SLACK_SECONDS = 0.005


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
        self._breakers = Breakers(address)
        self._backoffs: dict[Hashable, SharedBackoff] = {}
        """For each account that has been rate limited."""

    async def send(
        self,
        model: str,
        provider: Provider,
        request: Request,
        context: CallContext,
        *,
        count_timeout: bool = True,
    ) -> tuple[Reply, Attempt]:
        """Get a reply, or raise `Failure` or `DeadlineExceeded`. Cancel this at the deadline.

        Args:
            count_timeout: Whether being cancelled at the deadline counts against the server.
        """
        breaker, input_hash = self._breakers[context.decision], hash(request.messages[0]["content"])
        if breaker.blocks(now := self._now(), context.until - now, input_hash):
            raise breaker.refusal()
        queues = (self._background_slots, self._slots) if context.in_background else (self._slots,)
        acquired = []
        try:
            for queue in queues:
                await queue.acquire()
                acquired.append(queue)
            if (timeout := context.until - (now := self._now())) <= 0:
                raise DeadlineExceeded
            if not breaker.allow(now, timeout, input_hash):
                raise breaker.refusal()
            try:
                answered = await self._with_retries(model, provider, request, context)
            except (Failure, asyncio.CancelledError) as error:
                if count_timeout or isinstance(error, Failure):
                    self._update_breaker(context, error, timeout, input_hash)
                raise
            self._update_breaker(context, None, timeout, input_hash)
            return answered
        finally:
            for queue in acquired:
                queue.release()

    async def _with_retries(
        self, model: str, provider: Provider, request: Request, context: CallContext
    ) -> tuple[Reply, Attempt]:
        started, tries = self._now(), 0
        while True:
            if backoff := self._backoffs.get(provider.account):
                await self._wait_for_turn(backoff, started, context.until)
            if context.is_stopped():
                raise Stopped
            tries += 1
            context.attempts.append(attempt := Attempt(model, self._now(), server=provider.server))
            try:
                reply = await provider.complete(request)
            except Failure as failure:
                now = attempt.ended = self._now()
                attempt.fail(failure)
                attempt.replied = failure.replied
                if failure.reason != "invalid":  # An error is not billed; an unread reply is.
                    attempt.tokens = Tokens(0, 0)
                if failure.retry_with:
                    request, tries = failure.retry_with, tries - 1
                    continue
                resume_at = now + failure.retry_after + own_pause(tries)
                if failure.reason == "rate_limited":
                    backoff = self._backoffs.setdefault(provider.account, SharedBackoff())
                    backoff.refused(attempt.started, now, failure)
                    retry = backoff.is_worth_waiting(resume_at, started, context.until)
                else:
                    retry = failure.reason == "unavailable" and tries < MAX_ATTEMPTS
                # The next try is likely to take as long as this one did.
                ends_at = resume_at + max(now - attempt.started, MIN_ATTEMPT_SECONDS)
                if not retry or ends_at > context.until:
                    raise
                await self._sleep(resume_at - now)
            else:
                attempt.ended, attempt.replied = self._now(), True
                attempt.result, attempt.tokens = "answered", reply.tokens
                attempt.form = reply.form
                attempt.response_model = reply.model if isinstance(reply.model, str) else None
                if backoff := self._backoffs.get(provider.account):
                    backoff.accepted()
                return reply, attempt

    async def _wait_for_turn(self, backoff: SharedBackoff, started: float, until: float) -> None:
        while not backoff.try_turn(now := self._now()):
            if not backoff.is_worth_waiting(now, started, until):
                wait = f"{self._address} is rate limited for {backoff.until - now:.1f} s more."
                raise Failure("rate_limited", f"{wait} {backoff.detail}", replied=False)
            await self._sleep(backoff.until - now)

    def _update_breaker(
        self, context: CallContext, error: BaseException | None, timeout: float, input_hash: int
    ) -> None:
        breaker, now = self._breakers[context.decision], self._now()
        if isinstance(error, Failure) and error.reason == "unavailable":
            breaker.failed(now, error.detail, input_hash)
        elif error is None or (isinstance(error, Failure) and error.replied):
            breaker.replied(now)
        elif now >= context.until - _TIMER_SLACK_SECONDS:  # Any earlier, the caller gave up.
            breaker.timed_out(now, timeout, input_hash)

"""One model on one server: its queue, its circuit breakers, its pace and its retries."""

import asyncio
import time
from collections import defaultdict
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
from eitherway._models.pacing import Pacer
from eitherway._models.semaphore import Semaphore

MAX_ATTEMPTS = 3
_TIMER_SLACK_SECONDS = 0.005
# The share of its time that a call spends waiting for a turn, if it could start again for free.
_RESTART_SHARE = 0.1
# The share of its time that a call gives another, to find the form of request that works.
_HOLD_SHARE, _HOLD_POLL_SECONDS = 0.15, 0.01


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
        self.breakers = Breakers(address)
        self._backoffs: dict[Hashable, SharedBackoff] = {}
        """For each account that has been rate limited."""
        self._pacers: defaultdict[Hashable, Pacer] = defaultdict(Pacer)
        """For each account that has an `rpm`."""

    async def send(
        self,
        model: str,
        provider: Provider,
        request: Request,
        context: CallContext,
        *,
        rpm: float | None = None,
        count_timeout: bool = True,
    ) -> tuple[Reply, Attempt]:
        """Get a reply, or raise `Failure` or `DeadlineExceeded`. Cancel this at the deadline.

        Args:
            count_timeout: Whether being cancelled at the deadline counts against the server.
        """
        breaker, input_hash = self.breakers[context.decision], hash(request.messages[0]["content"])
        timeout = context.until - (now := self._now())  # The time in the queue is part of it.
        if breaker.blocks(now, timeout, input_hash):
            raise breaker.refusal()
        queues = (self._background_slots, self._slots) if context.in_background else (self._slots,)
        acquired = []
        try:
            for queue in queues:
                await queue.acquire()
                acquired.append(queue)
            if (left := context.until - (now := self._now())) <= 0:
                raise DeadlineExceeded
            if not breaker.allow(now, left, input_hash):
                raise breaker.refusal()
            try:
                answered = await self._with_retries(model, provider, request, context, rpm)
            except (Failure, asyncio.CancelledError) as error:
                if count_timeout or isinstance(error, Failure):
                    self._update_breaker(context, error, timeout, input_hash)
                raise
            breaker.replied(self._now())
            return answered
        finally:
            for queue in acquired:
                queue.release()

    async def _with_retries(
        self,
        model: str,
        provider: Provider,
        request: Request,
        context: CallContext,
        rpm: float | None,
    ) -> tuple[Reply, Attempt]:
        started, tries = self._now(), 0
        hold_until = started + (context.until - started) * _HOLD_SHARE
        while True:
            while provider.should_wait(request) and self._now() < hold_until:
                await self._sleep(_HOLD_POLL_SECONDS)
            if backoff := self._backoffs.get(provider.account):
                await self._wait_out(backoff, started, context)
            if rpm:
                await self._keep_pace(self._pacers[provider.account], rpm, context)
            settle = await context.meter.admit(model, request) if context.meter else None
            if context.is_stopped():  # After every wait, so no queued request outlives a pause.
                if settle:
                    settle(None)
                raise Stopped
            context.attempts.append(attempt := Attempt(model, self._now(), server=provider.server))
            try:
                return await self._complete(provider, request, attempt, context), attempt
            except Failure as failure:
                if failure.retry_with:
                    request = failure.retry_with
                    continue
                tries += 1
                pause = self._pause_before_retry(
                    failure, provider, attempt, tries, started, context
                )
                if pause is None:
                    raise
            finally:
                if settle:
                    settle(attempt)
            await self._sleep(pause)

    async def _complete(
        self, provider: Provider, request: Request, attempt: Attempt, context: CallContext
    ) -> Reply:
        """Send the request once, and note in `attempt` what became of it."""
        try:
            reply = await provider.complete(request)
        except Failure as failure:
            attempt.fail(failure, context.may_quote)
            attempt.ended, attempt.replied = self._now(), failure.replied
            if failure.reason != "invalid":  # An error is not billed; an unread reply is.
                attempt.tokens = Tokens(0, 0)
            raise
        attempt.ended, attempt.replied = self._now(), True
        attempt.result, attempt.tokens, attempt.form = "answered", reply.tokens, reply.form
        attempt.response_model = reply.model if isinstance(reply.model, str) else None
        if backoff := self._backoffs.get(provider.account):
            backoff.accepted()
        if pacer := self._pacers.get(provider.account):
            pacer.time_reply(attempt.ended - attempt.started)
        return reply

    def _pause_before_retry(
        self,
        failure: Failure,
        provider: Provider,
        attempt: Attempt,
        tries: int,
        started: float,
        context: CallContext,
    ) -> float | None:
        """None if the request is not worth sending again."""
        now, pause = self._now(), failure.retry_after + own_pause(tries)
        if failure.reason == "rate_limited":
            backoff = self._backoffs.setdefault(provider.account, SharedBackoff())
            backoff.refused(attempt.started, now, failure)
            may_help = backoff.is_worth_waiting(now + pause, started, _wait_limit(context, started))
        else:
            may_help = failure.reason == "unavailable" and tries < MAX_ATTEMPTS
        # The next try is likely to take as long as this one did.
        has_time = now + pause + max(now - attempt.started, MIN_ATTEMPT_SECONDS) <= context.until
        return pause if may_help and has_time and not context.can_fail_over else None

    async def _wait_out(self, backoff: SharedBackoff, started: float, context: CallContext) -> None:
        limit = _wait_limit(context, started)
        while not backoff.try_turn(now := self._now()):
            if context.can_fail_over or not backoff.is_worth_waiting(now, started, limit):
                wait = f"{self._address} is rate limited for {backoff.until - now:.1f} s more."
                detail, left = f"{wait} {backoff.detail}", backoff.until - now
                raise Failure("rate_limited", detail, retry_after=left, replied=False, quotes=True)
            await self._sleep(backoff.until - now)

    async def _keep_pace(self, pacer: Pacer, rpm: float, context: CallContext) -> None:
        now = self._now()
        latest = min(pacer.latest_turn(now, context.until), _wait_limit(context, now))
        # Background work takes only a turn that has come, and so books none that callers need.
        while (turn := pacer.reserve(rpm, now, now if context.in_background else latest)) is None:
            if pacer.free_at > latest:
                wait = f"The next turn at {self._address} is in {pacer.free_at - now:.1f} s"
                raise Failure("rate_limited", f"{wait}, at rpm={rpm:g}.", replied=False)
            await self._sleep(pacer.free_at - now)
            now = self._now()
        await self._sleep(turn - now)

    def _update_breaker(
        self, context: CallContext, error: BaseException, timeout: float, input_hash: int
    ) -> None:
        breaker, now = self.breakers[context.decision], self._now()
        if isinstance(error, Failure) and error.reason == "unavailable" and not error.blames_input:
            breaker.failed(now, error.for_log(context.may_quote), input_hash)
        elif isinstance(error, Failure) and error.replied:
            breaker.replied(now)
        elif now >= context.until - _TIMER_SLACK_SECONDS:  # Any earlier, the caller gave up.
            breaker.timed_out(now, context.until, timeout, input_hash)


def _wait_limit(context: CallContext, started: float) -> float:
    """When to stop waiting for a rate limit.

    A request that is sent late may time out, so a call that can restart gives up early. It does
    not if that would throw away a reply, or hand the call to another model.
    """
    if not context.can_restart or context.can_fail_over:
        return context.until
    if any(attempt.result in ("answered", "invalid", "rejected") for attempt in context.attempts):
        return context.until
    return started + (context.until - started) * _RESTART_SHARE

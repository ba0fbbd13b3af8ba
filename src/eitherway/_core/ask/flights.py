"""Lets identical calls that overlap share their requests.

A shared request belongs to no caller. It runs on the network loop for as long as any of them waits,
so one caller's deadline or cancellation harms no other. Each caller judges the reply for itself.
"""

import contextlib
import itertools
import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from time import monotonic

from eitherway._base.threads import new_lock
from eitherway._base.waiting import DeadlineExceeded, Waiter
from eitherway._models.client import Client
from eitherway._models.exchange import Attempt, CallContext, Reply, Request


class _SharedRequest:
    def __init__(self, client: Client, request: Request, number: int, first: CallContext) -> None:
        self.callers = {number: first}
        """The callers that are waiting, by the order in which they joined the flight."""
        self.has_payer = self.has_failed = False
        self.context = replace(first, attempts=[], is_stopped=self._all_stopped)
        self.job = client.start(request, self.context, until=math.inf)

    def _all_stopped(self) -> bool:
        return all(caller.is_stopped() for caller in list(self.callers.values()))


@dataclass(eq=False)
class _Flight:
    """The requests for one question: to each model, and each repair. Late callers reuse them."""

    open_until: float
    """The first caller's deadline, so that new calls stop joining a request that has hung."""
    members: int = 0
    requests: dict[tuple[object, ...], _SharedRequest] = field(default_factory=dict)


class Flights:
    def __init__(self) -> None:
        self._open: dict[str, _Flight] = {}
        self._numbers = itertools.count()
        self._lock = new_lock()

    @contextlib.contextmanager
    def join(self, key: str, deadline: float) -> Iterator["Member"]:
        with self._lock:
            flight = self._open.get(key)
            if flight is None or flight.open_until <= monotonic():
                flight = self._open[key] = _Flight(deadline)
            flight.members += 1
        try:
            yield Member(flight, next(self._numbers), self._lock)
        finally:
            with self._lock:
                flight.members -= 1
                if not flight.members and self._open.get(key) is flight:
                    del self._open[key]


class Member:
    """One caller in a flight."""

    def __init__(self, flight: _Flight, number: int, lock: threading.Lock) -> None:
        self._flight, self._number, self._lock = flight, number, lock
        self.has_paid = False
        """Whether its latest request counts as its own. Of each request's callers, one pays."""

    async def send(
        self, client: Client, request: Request, context: CallContext, waiter: Waiter
    ) -> tuple[Reply, Attempt]:
        """Send a request as `Client.send` does, or wait for an identical request's reply."""
        shared = self._wait_with_others(client, request, context)
        try:
            if not shared.job.done.is_set:
                await waiter.wait(shared.job.done, context.until)
            if not shared.job.done.is_set:
                raise DeadlineExceeded
            reply, attempt = await shared.job.result(waiter)
        except Exception:
            shared.has_failed |= shared.job.done.is_set
            raise
        finally:
            self._leave(shared, context)
        return reply, attempt if self.has_paid else replace(attempt)

    def _wait_with_others(
        self, client: Client, request: Request, context: CallContext
    ) -> _SharedRequest:
        key = (client.identity, *(message["content"] for message in request.messages[1:]))
        with self._lock:
            shared = self._flight.requests.get(key)
            if shared is None or shared.has_failed:
                shared = _SharedRequest(client, request, self._number, context)
                self._flight.requests[key] = shared
            shared.callers[self._number] = context
            shared.context.until = max(shared.context.until, context.until)
        return shared

    def _leave(self, shared: _SharedRequest, context: CallContext) -> None:
        """The earliest caller that gets the reply pays. If none does, the last to give up."""
        with self._lock:
            is_done, is_earliest = shared.job.done.is_set, self._number == min(shared.callers)
            del shared.callers[self._number]
            is_abandoned = not (is_done or shared.callers)
            self.has_paid = not shared.has_payer and (is_abandoned or (is_done and is_earliest))
            shared.has_payer |= self.has_paid
            shared.has_failed |= is_abandoned
        if is_abandoned:
            shared.job.cancel()
        if self.has_paid:
            context.attempts += shared.context.attempts

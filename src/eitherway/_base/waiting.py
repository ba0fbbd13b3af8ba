"""Waiting for another thread, the same way for blocking and asyncio callers.

A call is written once, as a coroutine that waits only through a `Waiter`. Under asyncio those
waits suspend. For a blocking caller they block, so the coroutine ends on its first step and needs
no event loop. All times are on the `time.monotonic` clock.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from time import monotonic
from typing import Any, Generic, Protocol, TypeVar

from eitherway._base.loops import call_on

T = TypeVar("T")


class Signal:
    """A flag that is set once, from any thread."""

    __slots__ = ("_listeners", "is_set")

    def __init__(self) -> None:
        self.is_set = False
        self._listeners: list[Callable[[], object]] = []

    def set(self) -> None:
        self.is_set = True
        # Each listener is popped by exactly one thread, so none is missed or called twice.
        while self._listeners:
            try:
                listener = self._listeners.pop()
            except IndexError:
                return
            listener()

    def listen(self, listener: Callable[[], object]) -> None:
        self._listeners.append(listener)
        if self.is_set:
            self.set()


class Waiter(Protocol):
    async def wait(self, signal: Signal, until: float) -> None:
        """Return when the signal is set or the time comes."""


class _BlockingWaiter:
    async def wait(self, signal: Signal, until: float) -> None:
        gate = threading.Lock()
        gate.acquire()
        signal.listen(gate.release)
        gate.acquire(timeout=max(0.0, until - monotonic()))


class _AsyncWaiter:
    async def wait(self, signal: Signal, until: float) -> None:
        loop = asyncio.get_running_loop()
        woken = loop.create_future()

        def wake() -> None:
            if not woken.done():
                woken.set_result(None)

        timer = loop.call_later(until - monotonic(), wake)
        signal.listen(lambda: call_on(loop, wake))
        try:
            await woken
        finally:
            timer.cancel()


BLOCKING, AWAITING = _BlockingWaiter(), _AsyncWaiter()


def run_blocking(call: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that waits only through `BLOCKING`, and return its result."""
    try:
        call.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    except RuntimeError as error:
        # Python wraps a StopIteration that leaves a coroutine. A rule's error must stay as it was.
        if not (type(error.__cause__) is StopIteration and str(error).startswith("coroutine")):
            raise
        original = error.__cause__
    else:
        raise AssertionError("a blocking call tried to suspend")
    raise original


class DeadlineExceeded(Exception):
    """The deadline came before a job had finished."""


class Job(Generic[T]):
    """A task on any event loop. Its caller stops waiting on time even if that loop is stalled."""

    __slots__ = ("_cancelled", "_done", "_error", "_loop", "_result", "_task", "_until")

    _result: T
    _task: asyncio.Task[None]

    def __init__(
        self, loop: asyncio.AbstractEventLoop, work: Callable[[], Awaitable[T]], until: float
    ) -> None:
        self._loop = loop
        self._until = until
        self._done = Signal()
        self._error: BaseException | None = None
        self._cancelled = False
        loop.call_soon_threadsafe(self._start, work)

    async def result(self, waiter: Waiter) -> T:
        """Wait for the result, or raise `DeadlineExceeded`. Unfinished work is cancelled."""
        try:
            if not self._done.is_set:
                await waiter.wait(self._done, self._until)
            if not self._done.is_set:
                raise DeadlineExceeded
        finally:
            self.cancel()
        if self._error is not None:
            raise self._error
        return self._result

    def cancel(self) -> None:
        if not self._done.is_set:
            call_on(self._loop, self._cancel_task)

    def _start(self, work: Callable[[], Awaitable[T]]) -> None:
        self._task = self._loop.create_task(self._run(work))

    def _cancel_task(self) -> None:
        if not self._cancelled:
            self._cancelled = True
            self._task.cancel()

    async def _run(self, work: Callable[[], Awaitable[T]]) -> None:
        # A timer here too, since the caller may be busy in a slow rule when the deadline comes.
        timer = self._loop.call_later(self._until - monotonic(), self._cancel_task)
        try:
            self._result = await work()
        except asyncio.CancelledError:
            task = asyncio.current_task()
            from_outside = task and task.cancelling()
            self._error = (
                DeadlineExceeded() if from_outside else RuntimeError("it raised CancelledError")
            )
        except BaseException as error:  # Even SystemExit belongs to the caller, not this loop.
            self._error = error
        timer.cancel()
        if self._cancelled:  # The work may have caught the cancellation and returned anyway.
            self._error = DeadlineExceeded()
        self._done.set()

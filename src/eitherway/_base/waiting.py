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

from eitherway._base.loops import call_on, loop_for_hooks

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

    def loop(self) -> asyncio.AbstractEventLoop:
        """Where this caller's `llm` coroutine runs."""


class Blocking:
    async def wait(self, signal: Signal, until: float) -> None:
        gate = threading.Lock()
        gate.acquire()
        signal.listen(gate.release)
        gate.acquire(timeout=max(0.0, until - monotonic()))

    def loop(self) -> asyncio.AbstractEventLoop:
        return loop_for_hooks()


class Awaiting:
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

    def loop(self) -> asyncio.AbstractEventLoop:
        return asyncio.get_running_loop()


BLOCKING, AWAITING = Blocking(), Awaiting()


def run_blocking(call: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that waits only through `BLOCKING`."""
    try:
        call.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    except RuntimeError as error:
        # A coroutine wraps a StopIteration from inside it, but a rule's error goes out unchanged.
        if not (type(error.__cause__) is StopIteration and str(error).startswith("coroutine")):
            raise
        original = error.__cause__
    else:
        raise AssertionError("a blocking call tried to suspend")
    raise original


class DeadlineExceeded(Exception):
    """A job's time ran out."""


class Job(Generic[T]):
    """Work on some event loop, which its caller can give up on whatever that loop is doing."""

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

    async def result(self, caller: Waiter) -> T:
        """What the work returned or raised, or `DeadlineExceeded`. However the wait ends, so does the work."""
        try:
            if not self._done.is_set:
                await caller.wait(self._done, self._until)
            if not self._done.is_set:
                raise DeadlineExceeded
        finally:
            self.abandon()
        if self._error is not None:
            raise self._error
        return self._result

    def abandon(self) -> None:
        if not self._done.is_set:
            call_on(self._loop, self._cancel)

    def _start(self, work: Callable[[], Awaitable[T]]) -> None:
        self._task = self._loop.create_task(self._run(work))

    def _cancel(self) -> None:
        if not self._cancelled:
            self._cancelled = True
            self._task.cancel()

    async def _run(self, work: Callable[[], Awaitable[T]]) -> None:
        # The caller may be too busy to cancel in time, in a slow rule for one.
        timer = self._loop.call_later(self._until - monotonic(), self._cancel)
        try:
            self._result = await work()
        except asyncio.CancelledError:
            task = asyncio.current_task()
            from_outside = task and task.cancelling()
            self._error = (
                DeadlineExceeded() if from_outside else RuntimeError("it raised CancelledError")
            )
        except BaseException as error:  # Even SystemExit is the caller's, not this loop's.
            self._error = error
        timer.cancel()
        if self._cancelled:  # Whatever the work made of that, it is too late.
            self._error = DeadlineExceeded()
        self._done.set()

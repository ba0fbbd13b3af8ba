"""Waiting for another thread, the same way for blocking and async callers.

A call is written once, as a coroutine that waits only through a `Waiter`. For an async caller
those waits suspend. For a blocking caller they block, so the coroutine ends on its first step and
needs no event loop. All times are on the `time.monotonic` clock.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine
from time import monotonic
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from eitherway._base.loops import call_on
from eitherway._base.threads import Signal

T = TypeVar("T")


class DeadlineExceeded(Exception):
    """The deadline came before a job had finished."""


class LoopStopped(DeadlineExceeded):
    """A job's event loop stopped before the job had finished."""


class Job(ABC, Generic[T]):
    """Runs work on an event loop. The caller stops waiting on time even if that loop stalls."""

    _result: T
    _error: BaseException | None = None

    def __init__(self, until: float) -> None:
        self.done = Signal()
        self._until = until

    @abstractmethod
    def cancel(self) -> None:
        """Stop the work, from any thread."""

    async def result(self, waiter: "Waiter") -> T:
        """Wait for the result, or raise `DeadlineExceeded`. Unfinished work is cancelled."""
        try:
            if not self.done.is_set:
                await waiter.wait(self.done, self._until)
            if not self.done.is_set:
                raise DeadlineExceeded
        finally:
            if not self.done.is_set:
                self.cancel()
        if self._error is not None:
            raise self._error
        return self._result


class AsyncioJob(Job[T]):
    _cancelled = False

    def __init__(
        self, loop: asyncio.AbstractEventLoop, work: Callable[[], Awaitable[T]], until: float
    ) -> None:
        super().__init__(until)
        self._loop = loop
        loop.call_soon_threadsafe(self._start, work)

    def cancel(self) -> None:
        call_on(self._loop, self._cancel_task)

    def _start(self, work: Callable[[], Awaitable[T]]) -> None:
        # An app's loop may close at any moment, and our task must not make it print a warning.
        # So the coroutine is started at once, and the task is marked as free to be dropped.
        coroutine = self._run(work)
        coroutine.send(None)
        self._task = self._loop.create_task(coroutine)
        self._task._log_destroy_pending = False  # type: ignore[attr-defined]

    def _cancel_task(self) -> None:
        if not self._cancelled:
            self._cancelled = True
            self._task.cancel()

    async def _run(self, work: Callable[[], Awaitable[T]]) -> None:
        # A timer here too, since the caller may be busy in a slow rule when the deadline comes.
        timer = self._loop.call_later(self._until - monotonic(), self._cancel_task)
        try:
            await asyncio.sleep(0)  # `_start` runs the coroutine as far as this line.
            self._result = await work()
        except asyncio.CancelledError:
            task = asyncio.current_task()
            from_outside = task and task.cancelling()
            self._error = (
                LoopStopped() if from_outside else RuntimeError("it raised CancelledError")
            )
        except BaseException as error:  # Even SystemExit belongs to the caller, not this loop.
            self._error = error
        timer.cancel()
        if self._cancelled:  # The work may have caught the cancellation and returned anyway.
            self._error = DeadlineExceeded()
        self.done.set()


class EventLoop(Protocol):
    """An asyncio or trio loop, which any thread can give work to."""

    def start(self, work: Callable[[], Awaitable[T]], until: float) -> Job[T]:
        """Start work that is cancelled at `until`. Raises `RuntimeError` if the loop is closed."""

    def is_running(self) -> bool: ...


class Waiter(Protocol):
    async def wait(self, signal: Signal, until: float) -> None:
        """Return when the signal is set or the time comes."""

    def loop(self) -> EventLoop | None:
        """Return the caller's event loop, or None for a blocking caller."""


class AsyncioLoop(NamedTuple):
    loop: asyncio.AbstractEventLoop

    def start(self, work: Callable[[], Awaitable[T]], until: float) -> Job[T]:
        return AsyncioJob(self.loop, work, until)

    def is_running(self) -> bool:
        return self.loop.is_running()


class _BlockingWaiter:
    async def wait(self, signal: Signal, until: float) -> None:
        signal.wait(until)

    def loop(self) -> None:
        return None


class _AsyncioWaiter:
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

    def loop(self) -> AsyncioLoop:
        return AsyncioLoop(asyncio.get_running_loop())


BLOCKING, ASYNCIO = _BlockingWaiter(), _AsyncioWaiter()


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

"""A waiter and an event loop for callers under trio. Requests still go by the network loop."""

import contextlib
import contextvars
from collections.abc import Awaitable, Callable
from functools import partial
from time import monotonic
from typing import NamedTuple, TypeVar

import trio

from eitherway._base.threads import Signal
from eitherway._base.waiting import DeadlineExceeded, Job, LoopStopped

T = TypeVar("T")


class Trio(NamedTuple):
    token: trio.lowlevel.TrioToken

    async def wait(self, signal: Signal, until: float) -> None:
        event = trio.Event()
        signal.listen(partial(self.call_soon, event.set))
        with trio.move_on_after(max(0.0, until - monotonic())):
            await event.wait()

    def loop(self) -> "Trio":
        return self

    def start(self, work: Callable[[], Awaitable[T]], until: float) -> Job[T]:
        return _TrioJob(self, work, until)

    def is_running(self) -> bool:
        return self.call_soon(lambda: None)

    def call_soon(self, callback: Callable[[], object]) -> bool:
        with contextlib.suppress(trio.RunFinishedError):
            self.token.run_sync_soon(callback)
            return True
        return False


def trio_waiter() -> Trio | None:
    try:
        return Trio(trio.lowlevel.current_trio_token())
    except RuntimeError:
        return None


class _TrioJob(Job[T]):
    def __init__(self, loop: Trio, work: Callable[[], Awaitable[T]], until: float) -> None:
        super().__init__(until)
        self._loop, self._scope = loop, trio.CancelScope()
        loop.token.run_sync_soon(self._start, work, contextvars.copy_context())

    def cancel(self) -> None:
        self._loop.call_soon(self._scope.cancel)

    def _start(self, work: Callable[[], Awaitable[T]], context: contextvars.Context) -> None:
        with contextlib.suppress(RuntimeError):  # trio is shutting down.
            trio.lowlevel.spawn_system_task(self._run, work, context=context)

    async def _run(self, work: Callable[[], Awaitable[T]]) -> None:
        try:
            with self._scope:
                self._result = await work()
        except BaseException as error:  # An error that left a system task would crash trio.
            self._error = LoopStopped() if isinstance(error, trio.Cancelled) else error
        if self._scope.cancel_called:
            self._error = DeadlineExceeded()
        self.done.set()

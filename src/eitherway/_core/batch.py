"""Works through many inputs, several at once, lazily, in order and in bounded memory.

Like a call, a batch is written once, and waits only through a `Waiter`.
"""

import asyncio
import contextvars
import inspect
import math
from collections import deque
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Generator,
    Iterable,
)
from functools import partial
from multiprocessing.pool import ThreadPool
from time import monotonic
from typing import Any, Generic, TypeVar

from eitherway._base.async_waiter import async_waiter
from eitherway._base.threads import Signal
from eitherway._base.waiting import BLOCKING, Job, Waiter, run_blocking
from eitherway._core import runtime

T = TypeVar("T")
R = TypeVar("R")

CONCURRENCY, MAX_CONCURRENCY = 16, 512
READ_AHEAD = 1000
"""How far the other inputs may get ahead of a slow one."""

_POLL_SECONDS = 0.05
_END: Any = object()


def map_in_order(work: Callable[[T], R], inputs: Iterable[T], concurrency: int) -> Generator[R]:
    """Yield `work(input)` for each input, from `concurrency` threads."""
    # Unlike an executor's, this pool's threads do not hold up exit after Ctrl-C.
    with ThreadPool(concurrency) as pool:
        results = _in_order(
            lambda one: _ThreadJob(pool, partial(work, one)), inputs, concurrency, BLOCKING
        )
        try:
            while (result := run_blocking(anext(results, _END))) is not _END:
                yield result
        finally:
            run_blocking(results.aclose())


def amap_in_order(
    work: Callable[[T], Awaitable[R]], inputs: Iterable[T] | AsyncIterable[T], concurrency: int
) -> AsyncGenerator[R]:
    """Yield `await work(input)` for each input, from tasks on the running loop."""
    waiter = async_waiter()
    loop = waiter.loop()
    assert loop is not None
    return _in_order(
        lambda one: loop.start(partial(work, one), math.inf), inputs, concurrency, waiter
    )


def wait_for(result: Any) -> Any:
    """Await what an async rule or decision returned. All calls share one loop, as in an app."""
    if not inspect.iscoroutine(result):
        return result
    return asyncio.run_coroutine_threadsafe(result, runtime.active.loops.get("batch")).result()


async def _in_order(
    start: Callable[[T], Job[R]],
    inputs: Iterable[T] | AsyncIterable[T],
    concurrency: int,
    waiter: Waiter,
) -> AsyncGenerator[R]:
    """Work starts only while the caller is asking for a result. An error is raised in its turn."""
    source = aiter(inputs) if isinstance(inputs, AsyncIterable) else iter(inputs)
    window, read_error, has_more = _Window[R](concurrency), None, True
    try:
        while has_more or window.jobs:
            # In shadow mode the inputs would outrun the model, and comparisons would be skipped.
            must_pause = runtime.active.background.is_half_full()
            if has_more and window.has_room() and not must_pause:
                try:
                    one = await _next_of(source)
                except Exception as error:
                    one, read_error = _END, error
                if has_more := one is not _END:
                    window.add(start(one))
            elif window.is_ready():
                yield await window.jobs.popleft().result(waiter)
            else:
                await window.wait(waiter, monotonic() + _POLL_SECONDS if must_pause else math.inf)
        if read_error:
            raise read_error
    finally:
        for job in window.jobs:
            job.cancel()


async def _next_of(source: Any) -> Any:
    return await anext(source, _END) if isinstance(source, AsyncIterator) else next(source, _END)


class _Window(Generic[R]):
    """The jobs whose results have not been handed over yet, in order."""

    def __init__(self, concurrency: int) -> None:
        self.jobs: deque[Job[R]] = deque()
        self._concurrency = concurrency
        self._running: set[Job[R]] = set()
        self._changed = Signal()

    def add(self, job: Job[R]) -> None:
        self.jobs.append(job)
        self._running.add(job)
        job.done.listen(partial(self._end, job))

    def is_ready(self) -> bool:
        return bool(self.jobs) and self.jobs[0].done.is_set

    def has_room(self) -> bool:
        limit = self._concurrency + (0 if self.is_ready() else READ_AHEAD)
        return len(self._running) < self._concurrency and len(self.jobs) < limit

    async def wait(self, waiter: Waiter, until: float) -> None:
        """Return once any job has ended since the last wait."""
        await waiter.wait(self._changed, until)
        self._changed = Signal()

    def _end(self, job: Job[R]) -> None:
        self._running.discard(job)
        self._changed.set()


class _ThreadJob(Job[R]):
    def __init__(self, pool: ThreadPool, work: Callable[[], R]) -> None:
        super().__init__(math.inf)
        pool.apply_async(contextvars.copy_context().run, (self._run, work))

    def cancel(self) -> None:
        """A thread cannot be stopped. A call on it ends by its deadline."""

    def _run(self, work: Callable[[], R]) -> None:
        try:
            self._result = work()
        except BaseException as error:
            self._error = error
        self.done.set()

"""Makes a decision for many inputs, several at once, in order and in bounded memory."""

import asyncio
import inspect
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Any, TypeVar

from eitherway._core import runtime

T = TypeVar("T")
R = TypeVar("R")

# How far the other inputs may get ahead of a slow one.
READ_AHEAD = 1000


def map_in_order(decide: Callable[[T], R], inputs: Iterable[T], concurrency: int) -> Iterator[R]:
    """Yield `decide(input)` for each input, lazily, from `concurrency` threads.

    An exception is raised in its input's turn. `decide` must catch `SystemExit` itself.
    """

    def paced(one: T) -> R:
        # In shadow mode the inputs would outrun the model, and comparisons would be skipped.
        if runtime.active.background.is_half_full():
            runtime.active.background.wait(math.inf)
        return decide(one)

    running: deque[AsyncResult[R]] = deque()
    # Unlike an executor's, this pool's threads do not hold up exit after Ctrl-C.
    with ThreadPool(concurrency) as pool:
        for one in inputs:
            running.append(pool.apply_async(paced, (one,)))
            while running and (len(running) >= concurrency + READ_AHEAD or running[0].ready()):
                yield running.popleft().get()
        while running:
            yield running.popleft().get()
    runtime.active.background.wait(math.inf)


def wait_for(result: Any) -> Any:
    """What an async rule or decision returns, awaited. All share one loop, as in an app."""
    if not inspect.iscoroutine(result):
        return result
    return asyncio.run_coroutine_threadsafe(result, runtime.active.loops.get("batch")).result()

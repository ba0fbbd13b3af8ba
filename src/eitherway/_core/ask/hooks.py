"""Runs an `llm=` coroutine on its caller's event loop, since many clients are bound to one."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Any

from eitherway._base.threads import Signal
from eitherway._base.waiting import AsyncioJob, EventLoop, Job, LoopStopped, Waiter
from eitherway._core.run import Run

_POLL_SECONDS = 0.05
_MAX_STALL_SECONDS, _MAX_STALL_SHARE = 1.0, 0.25
_BACKGROUND_TASK = "eitherway-background"

Work = Callable[[], Awaitable[Any]]


async def run_hook(work: Work, run: Run, waiter: Waiter) -> Any:
    until = run.context.until
    if loop := waiter.loop():
        return await loop.start(work, until).result(waiter)
    if run.caller_loop:
        with contextlib.suppress(LoopStopped):
            return await _watched(work, run, run.caller_loop).result(waiter)
    # For a blocking caller, and for background work that has outlived its caller's loop.
    return await _on_shared_loop(work, run).result(waiter)


def _on_shared_loop(work: Work, run: Run) -> Job[Any]:
    """Use the library's loop, or a spare one if a background hook is blocking that."""
    loops, context, started = run.plan.runtime.loops, run.context, Signal()

    async def announced() -> Any:
        if context.in_background and (task := asyncio.current_task()):
            task.set_name(_BACKGROUND_TASK)
        started.set()
        return await work()

    job = AsyncioJob(loop := loops.for_hooks(), announced, context.until)
    stall = min(_MAX_STALL_SECONDS, run.deadline * _MAX_STALL_SHARE)
    if context.in_background or started.wait(min(monotonic() + stall, context.until)):
        return job
    if (blocker := asyncio.current_task(loop)) and blocker.get_name() == _BACKGROUND_TASK:
        job.cancel()
        return AsyncioJob(loops.get("hooks-spare"), work, context.until)
    return job


def _watched(work: Work, run: Run, loop: EventLoop) -> Job[Any]:
    """Run background work on the caller's loop. Raises `LoopStopped` if that cannot finish it."""
    job: Job[Any] | None = None
    while monotonic() < run.context.until or not job:
        if not loop.is_running() or loop in run.plan.runtime.blocked_loops:
            if job:
                job.cancel()
            raise LoopStopped
        try:
            job = job or loop.start(work, run.context.until)
        except RuntimeError:
            raise LoopStopped from None
        if job.done.wait(min(monotonic() + _POLL_SECONDS, run.context.until)):
            break
    return job

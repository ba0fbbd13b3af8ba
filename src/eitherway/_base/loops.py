"""The library's event loops, each on a thread of its own.

Three exist, each started when first needed, so that one kind of work cannot stall another:
`network` for requests, `hooks` for blocking callers' `llm` coroutines, and `background` for
comparisons that nobody waits for.
"""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from eitherway._base.process import ExitStep, at_exit, cover_worker_exit, emptied_by_fork, fork_lock

P = ParamSpec("P")
T = TypeVar("T")

_EXIT_SECONDS = 0.5


class _UnjoinedThreads(ThreadPoolExecutor):
    """A loop's default executor, whose work (a hung DNS lookup, say) cannot hold up exit."""

    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        threading.Thread(target=run, name="eitherway-blocking", daemon=True).start()
        return future


class _LoopThread(threading.Thread):
    def __init__(self, role: str) -> None:
        super().__init__(name=f"eitherway-{role}", daemon=True)
        self.role = role
        self.loop = asyncio.new_event_loop()
        self.loop.set_default_executor(_UnjoinedThreads())
        # A loop holds its tasks only weakly.
        self.services: set[asyncio.Task[None]] = set()
        self.stopping = asyncio.Event()

    def run(self) -> None:
        # Debug mode would report the import of aiohttp as a slow callback.
        with asyncio.Runner(debug=False, loop_factory=lambda: self.loop) as runner:
            runner.run(self.stopping.wait())


_threads: dict[str, _LoopThread] = emptied_by_fork({})
_starting = fork_lock()


def loop_for(role: str) -> asyncio.AbstractEventLoop:
    thread = _threads.get(role)
    if thread is None:
        with _starting:
            if (thread := _threads.get(role)) is None:
                thread = _LoopThread(role)
                thread.start()
                _threads[role] = thread
                cover_worker_exit()
    return thread.loop


def loop_for_hooks() -> asyncio.AbstractEventLoop:
    """One loop for all hooks, so that a client which binds itself to a loop keeps working."""
    here = threading.current_thread()
    if isinstance(here, _LoopThread) and here.role.startswith("hooks"):
        return loop_for(here.role + "+")  # A hook is blocking its own loop on another decision.
    return loop_for("hooks")


def serve(service: Coroutine[Any, Any, None]) -> None:
    """Run a task on the current library loop until it ends, or exit cancels it."""
    here = threading.current_thread()
    assert isinstance(here, _LoopThread)
    task = here.loop.create_task(service)
    here.services.add(task)
    task.add_done_callback(here.services.discard)


def call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    """Schedule a callback from any thread. A closed loop has nobody left to tell."""
    with contextlib.suppress(RuntimeError):
        loop.call_soon_threadsafe(callback)


def _stop_all() -> None:
    threads = list(_threads.values())
    _threads.clear()
    for thread in threads:
        call_on(thread.loop, thread.stopping.set)
    until = time.monotonic() + _EXIT_SECONDS
    for thread in threads:
        thread.join(max(0, until - time.monotonic()))


at_exit(ExitStep.STOP_LOOPS, _stop_all)

"""The library's event loops, each on a thread of its own.

Each role has one, started when needed, so that one kind of work cannot stall another. Chiefly:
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

        try:
            threading.Thread(target=run, name="eitherway-blocking", daemon=True).start()
        except RuntimeError:  # No new threads, as at exit.
            run()
        return future


class _LoopThread(threading.Thread):
    def __init__(self, role: str) -> None:
        super().__init__(name=f"eitherway-{role}", daemon=True)
        self.role = role
        self.loop = asyncio.new_event_loop()
        self.loop.set_debug(False)  # It would report the import of aiohttp as a slow callback.
        self.loop.set_default_executor(_UnjoinedThreads())
        # A loop holds its tasks only weakly.
        self.services: set[asyncio.Task[None]] = set()
        self.stopping = asyncio.Event()

    def run(self) -> None:
        # Not `asyncio.Runner`: it starts a thread as it closes, which Python 3.12 forbids at exit.
        with contextlib.closing(self.loop):
            self.loop.run_until_complete(self._serve())

    async def _serve(self) -> None:
        await self.stopping.wait()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.loop.shutdown_asyncgens()


_threads: dict[str, _LoopThread] = emptied_by_fork({})
_starting = fork_lock()


def loop_for(role: str) -> asyncio.AbstractEventLoop:
    thread = _threads.get(role)
    if thread is None:
        with _starting:
            if (thread := _threads.get(role)) is None:
                thread = _LoopThread(role)
                try:
                    thread.start()
                except RuntimeError:
                    thread.loop.close()
                    raise
                _threads[role] = thread
                cover_worker_exit()
    return thread.loop


def role_here() -> str:
    """The role of the library's loop that this thread runs, if it runs one."""
    here = threading.current_thread()
    return here.role if isinstance(here, _LoopThread) else ""


def loop_for_hooks() -> asyncio.AbstractEventLoop:
    """One loop for all callers, so that a client which binds itself to a loop keeps working."""
    role = role_here()
    # A hook that blocks its own loop on another decision needs a second one.
    return loop_for(f"{role}+" if role.startswith("hooks") else "hooks")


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


def stop(*roles: str) -> None:
    """Cancel what these loops are running, and give it a moment to wind up."""
    threads = [thread for role in roles if (thread := _threads.pop(role, None))]
    for thread in threads:
        call_on(thread.loop, thread.stopping.set)
    until = time.monotonic() + _EXIT_SECONDS
    for thread in threads:
        thread.join(max(0, until - time.monotonic()))


at_exit(ExitStep.STOP_LOOPS, lambda: stop(*_threads))

"""The library's event loops, each on a thread of its own.

There is one for each role, so that one kind of work cannot stall another: `network` sends
requests, and `hooks` runs the `llm=` coroutines of blocking callers.
"""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from eitherway._base.threads import Wakeup, join, new_lock, start_thread

P = ParamSpec("P")
T = TypeVar("T")


class Loops:
    def __init__(self) -> None:
        self._threads: dict[str, _LoopThread] = {}
        self._lock = new_lock()

    def get(self, role: str) -> asyncio.AbstractEventLoop:
        """Return the role's loop, started on first use. Raises `RuntimeError` if it cannot be."""
        if role not in self._threads:
            with self._lock:
                if role not in self._threads:
                    self._threads[role] = _LoopThread(role)
        return self._threads[role].loop

    def for_hooks(self) -> asyncio.AbstractEventLoop:
        """Return the loop that blocking callers share, since many clients bind to one loop."""
        role, here = "hooks", running_loop()
        # A hook that makes a blocking call stalls its own loop, so the inner hook needs another.
        for name, thread in list(self._threads.items()):
            if thread.loop is here and name.startswith("hooks"):
                role = f"{name}+"
        return self.get(role)

    def close(self) -> None:
        """Cancel every task, and give the loops a moment to finish."""
        threads, self._threads = list(self._threads.values()), {}
        for thread in threads:
            call_on(thread.loop, thread.stopping.set)
        join(*(thread.ended for thread in threads))


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    """Schedule a callback from any thread. Does nothing if the loop has closed."""
    with contextlib.suppress(RuntimeError):
        loop.call_soon_threadsafe(callback)


class _LoopThread:
    loop: asyncio.AbstractEventLoop

    def __init__(self, role: str) -> None:
        self.stopping = asyncio.Event()
        self._created, self._error = Wakeup(), "no new thread can be started"
        self.ended = start_thread(role, self._run)
        if self.ended:
            self._created.sleep(threading.TIMEOUT_MAX)
        if not hasattr(self, "loop"):
            raise RuntimeError(self._error)

    def _run(self) -> None:
        try:  # Created here, since gevent ties a loop's sockets to the thread that made them.
            self.loop = asyncio.new_event_loop()
        except Exception as error:
            self._error = repr(error)
            return
        finally:
            self._created.wake()
        self.loop.set_debug(False)  # It would report the import of aiohttp as a slow callback.
        self.loop.set_default_executor(_DaemonExecutor())
        # Not `asyncio.Runner`: it starts a thread as it closes, which Python 3.12 forbids at exit.
        with contextlib.closing(self.loop):
            self.loop.run_until_complete(self._serve())

    async def _serve(self) -> None:
        await self.stopping.wait()
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:  # One may start another.
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        await self.loop.shutdown_asyncgens()


class _DaemonExecutor(ThreadPoolExecutor):
    """An executor whose work (a hung DNS lookup, say) cannot hold up exit."""

    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        if not start_thread("executor", run, native=False):
            run()
        return future

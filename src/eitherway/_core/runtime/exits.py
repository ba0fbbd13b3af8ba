"""Catches the ways of ending a process that skip `atexit`, so that the log is still written.

Nothing here is installed until a process logs its first call.
"""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from eitherway._base.threads import Wakeup, start_thread

Drain = Callable[[float], None]
"""Stores all that is pending, after giving background work this many seconds."""

EXIT_SECONDS = 2.0
# A worker that ends after each job must wait for its audits, or it would never finish one.
_WORKER_EXIT_SECONDS = 10.0
_MAX_SIGTERM_SECONDS = 5.0

_MARK = "_drains_eitherway"


def cover_abrupt_exits(drain: Drain, *, forked: bool) -> None:
    if forked or _is_worker():
        _wrap_os_exit(drain)
    handler = signal.getsignal(signal.SIGTERM)
    uvicorn, owner = sys.modules.get("uvicorn.server"), getattr(handler, "__self__", None)
    if uvicorn and isinstance(owner, uvicorn.Server):
        # If its shutdown has begun, only the last step of that is still to be called.
        _wrap_uvicorn_shutdown(
            getattr(owner, "lifespan", owner) if owner.should_exit else owner, drain
        )
    elif handler is signal.SIG_DFL:  # An app with a handler of its own exits as it sees fit.
        _handle_sigterm(drain)


def restore_sigterm() -> None:
    """Remove our handler in a forked child, which has nothing to store until it logs a call."""
    if hasattr(signal.getsignal(signal.SIGTERM), _MARK):
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _is_worker() -> bool:
    """Detect a worker that imported us after its `fork`. billiard is Celery's process pool."""
    multiprocessing = sys.modules.get("multiprocessing")
    is_child = multiprocessing and multiprocessing.parent_process()
    return bool(is_child) or "billiard" in sys.modules or "RQ_JOB_ID" in os.environ


def _wrap_os_exit(drain: Drain) -> None:
    """RQ, Celery and `multiprocessing` all end a forked worker with `os._exit`."""
    original = os._exit

    def drain_and_exit(status: int) -> NoReturn:
        try:
            drain(_WORKER_EXIT_SECONDS)
        finally:
            original(status)

    if not hasattr(original, _MARK):
        setattr(drain_and_exit, _MARK, True)
        os._exit = drain_and_exit


def _wrap_uvicorn_shutdown(server: Any, drain: Drain) -> None:
    """uvicorn finishes its requests, and then dies by raising SIGTERM again."""
    original = server.shutdown

    async def shut_down_and_drain(*args: Any, **kwargs: Any) -> None:
        try:
            await original(*args, **kwargs)
        finally:  # On a thread, since audits may need this loop.
            await asyncio.to_thread(drain, EXIT_SECONDS)

    if not hasattr(server, _MARK):
        setattr(server, _MARK, True)
        server.shutdown = shut_down_and_drain


def _handle_sigterm(drain: Drain) -> None:
    def drain_and_die(number: int, _frame: object) -> None:
        drained = Wakeup()

        def work() -> None:
            drain(0.0)
            drained.wake()

        # On another thread, since the signal may have come while this one held one of our locks.
        if start_thread("exit", work):
            drained.sleep(_MAX_SIGTERM_SECONDS)
        if signal.getsignal(number) is drain_and_die:  # If not, a newer handler has called ours.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    setattr(drain_and_die, _MARK, True)
    with contextlib.suppress(ValueError):  # Only the main thread may set a handler.
        signal.signal(signal.SIGTERM, drain_and_die)

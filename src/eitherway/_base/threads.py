"""Threads, locks and signals that keep working under gevent's monkey-patching.

gevent turns threads into greenlets of one OS thread. asyncio tracks its running loop for each OS
thread, so a loop in a greenlet would seem to be running in every other greenlet too. SQLite would
also block them all. So the library's own threads and locks are always the operating system's.
Hold such a lock only briefly, and never across anything that could switch greenlets.
"""

import contextlib
import sys
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any

_JOIN_SECONDS = 1.0


def gevent_is_active() -> bool:
    monkey = sys.modules.get("gevent.monkey")
    return monkey is not None and bool(monkey.is_anything_patched())


def unpatched(module: str, name: str) -> Any:
    if gevent_is_active():
        return sys.modules["gevent.monkey"].get_original(module, name)
    return getattr(sys.modules[module], name)


def new_lock(*, reentrant: bool = False) -> threading.Lock:
    lock: threading.Lock = unpatched("_thread", "RLock" if reentrant else "allocate_lock")()
    return lock


def start_thread(
    role: str, target: Callable[[], object], *, native: bool = True
) -> "Signal | None":
    """Start a daemon thread, and return a signal of its end.

    Returns None if Python refuses a thread, as it does during exit.

    Args:
        native: False starts what the app's own threads are, which under gevent is a greenlet.
    """
    ended = Signal()

    def run() -> None:
        try:
            target()
            if native and gevent_is_active():  # Or the hub's own threads would outlive this one.
                sys.modules["gevent"].get_hub().destroy()
        finally:
            ended.set()

    try:
        if native and gevent_is_active():
            unpatched("_thread", "start_new_thread")(run, ())
        else:
            threading.Thread(target=run, name=f"eitherway-{role}", daemon=True).start()
    except RuntimeError:
        return None
    return ended


def join(*threads: "Signal | None") -> None:
    """Give threads that were told to stop a moment to end.

    At exit, Python frees gevent's hubs and libpq's state, even under a thread that is using them.
    """
    until = monotonic() + _JOIN_SECONDS
    for ended in filter(None, threads):
        ended.wait(until)


class Wakeup:
    """Wakes one sleeping thread, now or as soon as it next sleeps. Blocks greenlets too."""

    def __init__(self) -> None:
        self._gate = new_lock()
        self._gate.acquire()

    def wake(self) -> None:
        with contextlib.suppress(RuntimeError):  # It has been woken already.
            self._gate.release()

    def sleep(self, seconds: float) -> None:
        self._gate.acquire(timeout=seconds)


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

    def wait(self, until: float) -> bool:
        """Block until the flag is set or the time comes, and return the flag."""
        seconds = min(until - monotonic(), threading.TIMEOUT_MAX)
        if self.is_set or seconds <= 0:
            return self.is_set
        if gevent_is_active():  # Other greenlets must run meanwhile.
            import gevent.event

            event, loop = gevent.event.Event(), gevent.get_hub().loop

            def wake() -> None:
                with contextlib.suppress(ValueError):  # Its thread, and so its hub, has ended.
                    loop.run_callback_threadsafe(event.set)

            self.listen(wake)
            event.wait(min(seconds, 86400))  # libev overflows on a longer one.
        else:
            wakeup = Wakeup()
            self.listen(wakeup.wake)
            wakeup.sleep(seconds)
        return self.is_set

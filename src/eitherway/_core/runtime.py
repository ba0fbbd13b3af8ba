"""Everything that the library keeps running, and the only hooks into `fork` and exit."""

import atexit
import contextlib
import math
import os
import sys
from collections.abc import Callable, Iterator
from time import monotonic
from typing import NamedTuple

from eitherway._base.loops import Loops
from eitherway._base.notices import forget_warnings
from eitherway._base.rng import generator
from eitherway._base.settings import Location
from eitherway._core.background import Background, Task
from eitherway._models import network
from eitherway._store import drivers, sqlite
from eitherway._store.connection import LOCK_TIMEOUT_SECONDS
from eitherway._store.state import StoredState
from eitherway._store.writer import LogWriter

_EXIT_SECONDS = 2.0


class Store(NamedTuple):
    state: StoredState
    writer: LogWriter | None
    """None with the log off."""


class Runtime:
    """Owns the loops, endpoints, stores and background queue. Each starts on first use."""

    def __init__(self) -> None:
        self.loops = Loops()
        self.network = network.Network(self.loops)
        self.background = Background()
        self.stored_modes_changes = 0
        """Goes up when a stored mode changes, which tells planners to plan again."""
        self._stores: dict[Location | None, Store] = {}
        self._closed = False

    def open_store(self, location: Location | None) -> Store:
        if location not in self._stores:
            _close_at_worker_exit(self)
            state = StoredState(location, self._count_mode_change)
            writer = LogWriter(location, state) if location else None
            if writer and self._closed:
                writer.close()
            self._stores.setdefault(location, Store(state, writer))
        store = self._stores[location]
        store.state.start()
        return store

    def run_in_background(self, work: Callable[[], None], on_end: Callable[[], None]) -> None:
        try:  # Started now, since the work may run during exit, when Python starts no thread.
            self.loops.get("network")
            self.loops.for_hooks()
        except (RuntimeError, OSError):
            return on_end()
        return self.background.submit(Task(work, on_end))

    def flush(self, timeout: float | None = None) -> bool:
        until = math.inf if timeout is None else monotonic() + timeout
        compared = self.background.wait(until)
        written = [writer.flush(until, LOCK_TIMEOUT_SECONDS) for writer in self._writers()]
        return compared and all(written)

    def close(self) -> None:
        """Give background work a moment, write the log, and stop every thread."""
        self.background.wait(monotonic() + _EXIT_SECONDS)
        self.background.cancel_all()
        self._closed = True
        for store in list(self._stores.values()):
            store.state.close()
        for writer in self._writers():
            writer.close()
        self.loops.close()

    def _writers(self) -> list[LogWriter]:
        return [store.writer for store in list(self._stores.values()) if store.writer]

    def _count_mode_change(self) -> None:
        self.stored_modes_changes += 1


active = Runtime()


def replace() -> Runtime:
    """Start afresh, and return the old runtime for the caller to close or to drop."""
    global active
    old, active = active, Runtime()
    forget_warnings()
    return old


@contextlib.contextmanager
def temporary() -> Iterator[None]:
    """Use a fresh runtime for a while, and then close it."""
    global active
    outer = replace()
    try:
        yield
    finally:
        active.close()
        active = outer


@atexit.register
def _close() -> None:
    active.close()


def _close_at_worker_exit(runtime: Runtime) -> None:
    """A `multiprocessing` worker skips `atexit`, but runs finalizers that it registers itself."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.parent_process():
        from multiprocessing.util import Finalize

        Finalize(None, runtime.close, exitpriority=0)


# `fork` waits for these locks, which guard work that a child could not finish.
_FORK_LOCKS = (sqlite.IN_USE, drivers.IMPORT_LOCK, network.IMPORT_LOCK)


def _before_fork() -> None:
    for lock in _FORK_LOCKS:
        lock.acquire()
    sqlite.close_all()


def _after_fork() -> None:
    for lock in _FORK_LOCKS:
        lock.release()


def _after_fork_in_child() -> None:
    _after_fork()
    generator.seed()
    # Dropped, not closed: its threads are gone, and its records and sockets are the parent's.
    replace()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child
    )

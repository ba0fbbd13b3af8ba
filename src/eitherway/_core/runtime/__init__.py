"""Everything that the library keeps running, and its hooks into `fork` and exit."""

import atexit
import contextlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from eitherway._base import settings
from eitherway._base.async_waiter import async_waiter
from eitherway._base.loops import Loops
from eitherway._base.notices import forget_warnings
from eitherway._base.rng import generator
from eitherway._base.settings import Location
from eitherway._base.threads import join
from eitherway._base.waiting import EventLoop
from eitherway._core.ask.budget import Estimate
from eitherway._core.ask.flights import Flights
from eitherway._core.runtime.background import Background, Task
from eitherway._core.runtime.exits import EXIT_SECONDS, cover_abrupt_exits, restore_sigterm
from eitherway._core.runtime.guesses import Guesses
from eitherway._learning.learner import FITTING, GUESSING
from eitherway._models import network
from eitherway._store.db import drivers, sqlite
from eitherway._store.db.connection import LOCK_TIMEOUT_SECONDS
from eitherway._store.live.ledger import Ledger
from eitherway._store.live.reply_cache import ReplyCache
from eitherway._store.live.state import StateReader, StoredState
from eitherway._store.live.thread import StoreThread
from eitherway._store.live.writer import LogWriter

if TYPE_CHECKING:
    from eitherway._learning.trainer import Trainer

_LEDGER_EXIT_SECONDS = 1.0


class Store(NamedTuple):
    state: StoredState
    writer: LogWriter | None
    """None with the log off."""
    replies: ReplyCache
    ledger: Ledger

    @property
    def threads(self) -> list[StoreThread]:
        parts = (self.state.reader, self.writer, self.replies.worker, self.ledger.worker)
        return [*filter(None, parts)]


class Runtime:
    """Owns the loops, endpoints, stores and background queue. Each starts on first use."""

    def __init__(self) -> None:
        self.loops = Loops()
        self.network = network.Network(self.loops)
        self.background = Background()
        self.flights = Flights()
        self.guesses = Guesses()
        self.estimates: defaultdict[str, dict[str, Estimate]] = defaultdict(dict)
        """For budgets, by decision and model."""
        self.blocked_loops: list[EventLoop | None] = []
        """Apps' loops that are stuck in `flush`, so that no background work may wait for them."""
        self.failed_audits: Counter[str] = Counter()
        """How many audits in a row have failed, by decision."""
        self.shared_objects: dict[str, set[int]] = {}
        """By decision, the ids of what its last background call kept alive without copying."""
        self.controls_changes = 0
        """Goes up when a stored mode, roll-out or pause changes, so that planners plan again."""
        self._stores: dict[Location | None, Store] = {}
        self._trainers: dict[Location, Trainer] = {}
        self._closed = False

    @property
    def dropped_records(self) -> int:
        return sum(writer.dropped for writer in self._writers())

    def open_store(self, location: Location | None) -> Store:
        if location not in self._stores:
            state, replies = StoredState(self._count_controls_change), ReplyCache(location)
            writer = None
            if location:
                if settings.is_on("exit_hooks"):
                    cover_abrupt_exits(
                        lambda seconds: active.drain(seconds), forked=bool(_inherited)
                    )
                state.reader = StateReader(location, state, replies.clear)
                writer = LogWriter(location, state)
                if self._closed:
                    writer.close()
            self._stores.setdefault(
                location, Store(state, writer, replies, Ledger(location, state))
            )
        store = self._stores[location]
        if store.state.reader:
            store.state.reader.start()
        return store

    def trainer(self, location: Location) -> "Trainer":
        """The one thread that looks after all of a store's learners."""
        from eitherway._learning.trainer import Trainer  # It needs the extra `learn`.

        return self._trainers.get(location) or self._trainers.setdefault(
            location, Trainer(location)
        )

    def run_in_background(self, task: Task) -> None:
        # Started now, since the work may run during exit, when Python starts no thread.
        with contextlib.suppress(RuntimeError, OSError):
            self.loops.get("network")
            self.loops.get("hooks")
        self.background.submit(task)

    def flush(self, until: float) -> bool:
        compared = self._wait_for_background(until)
        # Taken before the log is written, so that every call before these times is in it.
        settled = [(trainer, trainer.settled_times()) for trainer in list(self._trainers.values())]
        is_fitted = self.flush_log(until) and all(one.flush(at, until) for one, at in settled)
        return compared and is_fitted

    def flush_log(self, until: float) -> bool:
        """Store the records and the spending so far, and wait for no model and no fit."""
        written = self.write_log(until)
        return self._flush_ledgers(min(until, monotonic() + LOCK_TIMEOUT_SECONDS)) and written

    def write_log(self, until: float) -> bool:
        written = [writer.flush(until, LOCK_TIMEOUT_SECONDS) for writer in self._writers()]
        return all(written)

    def drain(self, seconds: float) -> None:
        """Before an exit: give background work some seconds, cancel the rest, and write the log."""
        self._wait_for_background(monotonic() + seconds)
        self.background.cancel_all()
        for store in list(self._stores.values()):
            for scope in list(store.state.scopes.values()):
                scope.stop_waiting_for_audits()
        for writer in self._writers():
            writer.drain()
        self._flush_ledgers(monotonic() + _LEDGER_EXIT_SECONDS)

    def close(self) -> None:
        """Drain, and stop every thread."""
        trainers = list(self._trainers.values())
        for trainer in trainers:  # First, so that a fit has the drain's time to stop in.
            trainer.close()
        self.drain(EXIT_SECONDS)
        self._closed = True
        threads = [thread for store in list(self._stores.values()) for thread in store.threads]
        for thread in threads:
            thread.close()
        self.background.release_threads()
        self.loops.close()
        join(*(thread.ended for thread in (*threads, *trainers)))

    def _wait_for_background(self, until: float) -> bool:
        self.blocked_loops.append(loop := async_waiter().loop())
        try:
            return self.background.wait(until)
        finally:
            self.blocked_loops.remove(loop)

    def _writers(self) -> list[LogWriter]:
        return [store.writer for store in list(self._stores.values()) if store.writer]

    def _flush_ledgers(self, until: float) -> bool:
        flushed = [store.ledger.flush(until) for store in list(self._stores.values())]
        return all(flushed)

    def _count_controls_change(self) -> None:
        self.controls_changes += 1


active = Runtime()
_inherited: list[Runtime] = []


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


atexit.register(lambda: active.close())  # A lambda, since `active` may be replaced by then.

# `fork` waits for these locks, which guard work that a child could not finish.
_FORK_LOCKS = (FITTING, GUESSING, sqlite.IN_USE, drivers.IMPORT_LOCK, network.IMPORT_LOCK)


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
    restore_sigterm()
    # Its records and sockets are the parent's. Even garbage collection would disturb those.
    _inherited.append(replace())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child
    )

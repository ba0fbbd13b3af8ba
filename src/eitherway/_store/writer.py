"""The log's writer. Callers only append to a queue in memory, and a thread does the storing."""

import contextlib
import math
import threading
import time
from collections import deque
from collections.abc import Sequence
from time import monotonic

from eitherway._base import settings
from eitherway._base.notices import warn
from eitherway._base.settings import Location
from eitherway._base.threads import start_thread
from eitherway._store import removal
from eitherway._store.appending import Batch, append
from eitherway._store.connection import Connection
from eitherway._store.counts import DAY
from eitherway._store.errors import StoreError
from eitherway._store.record import Record, Row, to_row
from eitherway._store.state import StoredState

MAX_QUEUED = 250_000
"""Records that may wait in memory for the store. Past this, new ones are dropped and counted."""

_MAX_BATCH = 8192
_WRITE_EVERY_SECONDS = 0.1
_RECONNECT_EVERY_SECONDS = 0.5
_PRUNE_EVERY_SECONDS = 60.0
_WARN_EVERY_SECONDS = 60.0
_CLOSE_TIMEOUT_SECONDS = 2.0
_OVERDUE_SECONDS = 0.3
_YIELD_SECONDS, _YIELD_EVERY_SECONDS = 0.0001, 0.001
# Processes take turns at a lock and servers restart, so such a fault is reported only if it lasts.
_QUIET_FAULT_SECONDS = 5.0


class LogWriter:
    def __init__(self, location: Location, state: StoredState) -> None:
        self._location = location
        self._state = state
        self._connection = Connection(location)
        self._queue: deque[Record] = deque()
        self._batch: Batch | None = None
        """The batch being written. It stays here until the store has taken it."""
        self._split_off: deque[Sequence[Row]] = deque()
        """The rest of a batch that the database refused."""
        self._running = self._closed = False
        self._wake = threading.Event()
        self._healthy_at = monotonic()
        self._overdue_at = time.time() + _OVERDUE_SECONDS
        # This guards the counters below. It is never held around the store or a user's code.
        self._progress = threading.Condition()
        self._taken = self._done = 0
        """Records taken from the queue; and of those, the ones now stored or counted as dropped."""
        self._dropped = self._drops_stored = self._drops_warned = 0
        self._rounds = 0
        self._error: StoreError | None = None

    def add(self, record: Record) -> None:
        if len(self._queue) < MAX_QUEUED:
            self._queue.append(record)
        else:
            self._drop()
        if not self._running:
            self._start()
        elif record.created_at > self._overdue_at:
            # A busy thread can keep the GIL from the writer for seconds. This hands it over.
            self._overdue_at = time.time() + _YIELD_EVERY_SECONDS
            time.sleep(_YIELD_SECONDS)
        if self._closed:  # A later exit handler made this call, and no flush is to come.
            self.close()

    def flush(self, until: float, stall_timeout: float) -> bool:
        """Wait for the records added so far. Give up on a store that is broken or has stalled."""
        with self._progress:
            if not self._running:
                while self._unwritten() and not self._write_batch():
                    pass
                return not self._unwritten()
            wanted, drops = self._taken + len(self._queue), self._dropped
            # The current round began before this call, so only a later one's failure counts.
            fresh_round = self._rounds + 2
            done, progressed_at = self._done, monotonic()
            while self._done < wanted or self._drops_stored < drops:
                if self._done > done:
                    done, progressed_at = self._done, monotonic()
                left = min(until, progressed_at + stall_timeout) - monotonic()
                broken = self._error and not self._error.transient and self._rounds >= fresh_round
                if broken or left <= 0:
                    return False
                if self._rounds < fresh_round:  # After that, a failing store is not hammered.
                    self._wake.set()
                self._progress.wait(left)
            return True

    def close(self) -> None:
        """Write what is queued, stop the thread, and warn of any records that are lost."""
        self.flush(math.inf, _CLOSE_TIMEOUT_SECONDS)
        self._closed = True
        self._wake.set()
        self._connection.close()
        if lost := self._unwritten():
            warn((self, "lost"), f"Records that could not be logged: {lost:,}. {self._error or ''}")

    def _start(self) -> None:
        with self._progress:
            if not (self._running or self._closed):  # With no thread, `flush` does the writing.
                self._running = start_thread("log", self._run)

    def _run(self) -> None:
        prune_due = 0.0
        while True:
            self._wake.clear()
            began, behind = time.time(), len(self._queue) > _MAX_BATCH
            error = self._write_batch()
            if error or not behind:  # Callers need not make way for a store that is failing.
                self._overdue_at = math.inf if error else began + _OVERDUE_SECONDS
            if self._done and not (error or behind) and monotonic() >= prune_due:
                prune_due = monotonic() + (0 if self._prune() else _PRUNE_EVERY_SECONDS)
            if error and error.kind != "locked":
                self._wake.wait(_RECONNECT_EVERY_SECONDS)
            elif error or not (self._split_off or len(self._queue) > _MAX_BATCH // 4):
                self._wake.wait(_WRITE_EVERY_SECONDS)
            if (self._closed or settings.current().store != self._location) and self._stop():
                return

    def _stop(self) -> bool:
        """Stop the thread, unless records are left that it can still write."""
        self._connection.close()
        with self._progress:
            # Clear `running` before checking the queue, so a concurrent `add` strands no record.
            self._running = False
            self._running = self._unwritten() > 0 and not (self._closed and self._error)
            self._progress.notify_all()
            return not self._running

    def _write_batch(self) -> StoreError | None:
        batch = self._batch = self._batch or self._next_batch()
        error = None
        try:
            if batch:
                batch = self._append(batch)
        except StoreError as failed:
            error = failed
        self._warn(error)
        with self._progress:
            if batch and not error:
                self._batch, self._drops_stored = None, batch.dropped
                self._done = self._taken - sum(map(len, self._split_off))
            self._error = error
            self._rounds += 1
            self._progress.notify_all()
        return error

    def _append(self, batch: Batch) -> Batch:
        """Store the batch, or the first part of it that the database will take."""
        while True:
            try:
                with self._connection.use() as sql:
                    append(sql, batch)
                break
            except StoreError as error:
                if error.kind != "bad_data" or not (batch.rows or batch.comparisons):
                    raise
                batch = self._batch = self._split(batch)
        if batch.comparisons:
            self._state.read_soon()
        return batch

    def _split(self, batch: Batch) -> Batch:
        """Narrow a refused batch down, so that only what the database cannot hold is lost."""
        if not batch.rows:
            return batch._replace(comparisons=())
        if len(batch.rows) == 1 and not batch.comparisons:
            self._drop()
            return batch._replace(rows=(), dropped=self._dropped)
        half = len(batch.rows) // 2
        self._split_off.appendleft(batch.rows[half:])
        return batch._replace(rows=batch.rows[:half])

    def _next_batch(self) -> Batch | None:
        rows = self._split_off.popleft() if self._split_off else self._take_rows()
        comparisons = self._state.take_unsent_comparisons(self._rounds)
        if not (rows or comparisons) and self._dropped == self._drops_stored:
            return None
        return Batch(self._state.writer_id, self._rounds, rows, self._dropped, comparisons)

    def _take_rows(self) -> list[Row]:
        with self._progress:
            records = [self._queue.popleft() for _ in range(min(len(self._queue), _MAX_BATCH))]
            self._taken += len(records)
        rows, until = [], monotonic() + _WRITE_EVERY_SECONDS
        for count, record in enumerate(records, 1):
            try:
                rows.append(to_row(record))
            except BaseException:  # One bad record must cost no other, nor this thread.
                self._drop()
            if record.redact and monotonic() > until:  # A slow `redact` must not delay the rest.
                with self._progress:
                    self._queue.extendleft(reversed(records[count:]))
                    self._taken -= len(records) - count
                self._wake.set()
                break
        return rows

    def _prune(self) -> bool:
        """Remove a batch of old records, and return whether more are left."""
        days = settings.current().retention_days
        with contextlib.suppress(StoreError):
            if days < math.inf and self._connection.store_exists():
                with self._connection.use() as sql:
                    return removal.prune_batch(sql, time.time() - days * DAY) == removal.BATCH
        return False

    def _unwritten(self) -> int:
        return len(self._queue) + self._taken - self._done + self._dropped - self._drops_stored

    def _drop(self) -> None:
        with self._progress:
            self._dropped += 1

    def _warn(self, error: StoreError | None) -> None:
        if error is None:
            self._healthy_at = monotonic()
        elif not error.transient or monotonic() > self._healthy_at + _QUIET_FAULT_SECONDS:
            message = f"{error} Until then, up to {MAX_QUEUED:,} records wait in memory."
            warn((self, "error"), message, again_after=_WARN_EVERY_SECONDS)
        if (dropped := self._dropped) > self._drops_warned:
            self._drops_warned = dropped
            message = f"The log is dropping records that it cannot store: {dropped:,} so far."
            warn((self, "drops"), message, again_after=_WARN_EVERY_SECONDS)

"""The log's writer. Callers only append to a queue in memory, and a thread does the storing."""

import contextlib
import math
import time
from collections import deque
from collections.abc import Sequence
from time import monotonic

from eitherway._base import settings
from eitherway._base.notices import warn
from eitherway._base.settings import Location
from eitherway._base.threads import Signal
from eitherway._store import removal, replies, retention
from eitherway._store.appending import Batch, append
from eitherway._store.db.errors import StoreError
from eitherway._store.live import record_queue
from eitherway._store.live.state import StoredState
from eitherway._store.live.thread import StoreThread
from eitherway._store.record import Record, Row, to_row

_MAX_BATCH, _MAX_BATCH_BYTES = 8192, 8 * 2**20
_QUEUE_LIMITS = f"{record_queue.MAX_RECORDS:,} of them or {record_queue.MAX_BYTES >> 20} MB"
_WRITE_EVERY_SECONDS = 0.1
_RECONNECT_EVERY_SECONDS = 0.5
_PRUNE_EVERY_SECONDS = 60.0
_WARN_EVERY_SECONDS = 60.0
_DRAIN_TIMEOUT_SECONDS = 2.0
_OVERDUE_SECONDS = 0.3
_YIELD_SECONDS, _YIELD_EVERY_SECONDS = 0.0001, 0.001
_LARGE_YIELD_SECONDS = 0.02
# Processes take turns at a lock and servers restart, so such a fault is reported only if it lasts.
_QUIET_FAULT_SECONDS = 5.0


class LogWriter(StoreThread):
    def __init__(self, location: Location, state: StoredState) -> None:
        super().__init__("log", location)
        self._state = state
        self._queue = record_queue.RecordQueue()
        self._batch: Batch | None = None
        """The batch being written. It stays here until the store has taken it."""
        self._split_off: deque[Sequence[Row]] = deque()
        """The rest of a batch that the database refused."""
        self._checked_in_with: settings.Settings | None = None
        self._prune_at = 0.0
        self._healthy_at = monotonic()
        self._overdue_at = time.time() + _OVERDUE_SECONDS
        self._done = 0
        """Records taken from the queue that are now stored, or counted as dropped."""
        self.dropped = self._drops_stored = 0
        self._rounds = 0
        self._round_ended = Signal()
        self._error: StoreError | None = None

    def add(self, record: Record) -> None:
        if not self._queue.add(record):
            self._drop()
        if not self.is_running:
            self.start()
        elif record["created_at"] > self._overdue_at:
            self._let_the_writer_catch_up()
        if self.is_closed:  # A later exit handler made this call, and no flush is to come.
            self.drain()
            self.connection.close()

    def flush(self, until: float, stall_timeout: float) -> bool:
        """Wait for the records added so far. Give up on a store that is broken or has stalled."""
        self._state.make_comparisons_due()
        with self._lock:
            if not self.is_running:  # There is no thread, as during exit, so the caller writes.
                while self._unwritten() and not self._write_batch():
                    pass
                return not self._unwritten()
        # The current round began before this call, so only a later one counts.
        fresh_round = self._rounds + 2
        wanted, drops = self._queue.added, self.dropped
        done, progressed_at = self._done, monotonic()
        owes_comparisons = self._state.has_unsent_comparisons()
        while True:
            round_ended, is_fresh = self._round_ended, self._rounds >= fresh_round
            owes_comparisons &= bool(self._error) or not is_fresh
            if self._done >= wanted and self._drops_stored >= drops and not owes_comparisons:
                return True
            if self._done > done:
                done, progressed_at = self._done, monotonic()
            give_up_at = min(until, progressed_at + stall_timeout)
            is_broken = is_fresh and self._error and not self._error.transient
            if is_broken or monotonic() >= give_up_at:
                return False
            if not is_fresh:  # After that, a failing store is not hammered.
                self.wake()
            round_ended.wait(give_up_at)

    def drain(self) -> None:
        """Before an exit: write what is queued, and warn of any records that will be lost."""
        self.flush(math.inf, _DRAIN_TIMEOUT_SECONDS)
        if lost := self._unwritten():
            warn((self, "lost"), f"Records that could not be logged: {lost:,}. {self._error or ''}")

    def close(self) -> None:
        super().close()
        self.connection.close()

    def _let_the_writer_catch_up(self) -> None:
        """A busy thread can keep the GIL from the writer for seconds. Sleeping hands it over."""
        self._overdue_at = time.time() + _YIELD_EVERY_SECONDS
        is_filling = self._queue.large_bytes > record_queue.MAX_BYTES // 2
        is_writing = monotonic() < self._healthy_at + 1
        time.sleep(_LARGE_YIELD_SECONDS if is_filling and is_writing else _YIELD_SECONDS)

    def _round(self) -> float:
        began = time.time()
        behind = len(self._queue) > _MAX_BATCH or self._queue.large_bytes > _MAX_BATCH_BYTES
        error = self._write_batch()
        if error or not behind:  # Callers need not make way for a store that is failing.
            self._overdue_at = math.inf if error else began + _OVERDUE_SECONDS
        if self._done and not (error or behind) and monotonic() >= self._prune_at:
            self._prune_at = monotonic() + (0 if self._prune() else _PRUNE_EVERY_SECONDS)
        if error:
            return _WRITE_EVERY_SECONDS if error.kind == "locked" else _RECONNECT_EVERY_SECONDS
        has_backlog = behind or self._split_off or len(self._queue) > _MAX_BATCH // 4
        return 0.0 if has_backlog else _WRITE_EVERY_SECONDS

    def _stop(self) -> bool:
        self._state.make_comparisons_due()
        self._write_batch()
        return super()._stop()

    def _has_work(self) -> bool:
        return self._unwritten() > 0 and not (self.is_closed and self._error)

    def _write_batch(self) -> StoreError | None:
        batch = self._batch = self._batch or self._next_batch()
        error = None
        try:
            if batch:
                batch = self._append(batch)
        except StoreError as failed:
            error = failed
        self._warn(error)
        if batch and not error:
            self._batch, self._drops_stored = None, batch.dropped
            self._done = self._queue.taken - sum(map(len, self._split_off))
        self._error = error
        self._rounds += 1
        ended, self._round_ended = self._round_ended, Signal()
        ended.set()
        return error

    def _append(self, batch: Batch) -> Batch:
        """Store the batch, or the first part of it that the database will take."""
        while True:
            try:
                with self.connection.use() as sql:
                    # Not left to `_prune`, which a short-lived process may never reach.
                    now = settings.current()
                    if now is not self._checked_in_with and now.store == self.location:
                        retention.check_in(sql)
                        self._checked_in_with = now
                    append(sql, batch)
                break
            except StoreError as error:
                # Whatever the cause, the batch may have been too big, so a smaller one is tried.
                is_bad_data = error.mid_batch and error.kind == "bad_data"
                if is_bad_data or (error.mid_batch and error.kind != "locked" and batch.rows[1:]):
                    batch = self._batch = self._split(batch)
                if not is_bad_data:
                    raise
        if batch.comparisons:
            self._state.read_soon()
        return batch

    def _split(self, batch: Batch) -> Batch:
        """Narrow a refused batch down, so that only what the database cannot hold is lost."""
        if not batch.rows:
            return batch._replace(comparisons=())
        if len(batch.rows) == 1 and not batch.comparisons:
            self._drop()
            return batch._replace(rows=(), dropped=self.dropped)
        half = len(batch.rows) // 2
        self._split_off.appendleft(batch.rows[half:])
        return batch._replace(rows=batch.rows[:half])

    def _next_batch(self) -> Batch | None:
        rows = self._split_off.popleft() if self._split_off else self._take_rows()
        comparisons = self._state.take_due_comparisons(self._rounds)
        if not (rows or comparisons) and self.dropped == self._drops_stored:
            return None
        return Batch(self._state.writer_id, self._rounds, rows, self.dropped, comparisons)

    def _take_rows(self) -> list[Row]:
        rows, until = [], monotonic() + _WRITE_EVERY_SECONDS
        for record in self._queue.take(_MAX_BATCH, _MAX_BATCH_BYTES):
            try:
                rows.append(to_row(record))
            except BaseException:  # One bad record must cost no other, nor this thread.
                self._drop()
            # A slow `redact` must not delay the rest.
            if record["origin"]["redact"] and monotonic() > until:
                self.wake()
                break
        return rows

    def _prune(self) -> bool:
        """Remove a batch of old records and cached replies, and return whether more are left."""
        with contextlib.suppress(StoreError):
            # After a move to another store, the settings are no longer this store's.
            if settings.current().store == self.location and self.connection.store_exists():
                with self.connection.use() as sql:
                    kept = retention.check_in(sql)
                    pruned = kept.days < math.inf and removal.prune_batch(
                        sql, kept.cutoff, keeps_labelled=settings.is_on("keep_labelled")
                    )
                    return replies.trim(sql, kept.now) or pruned == removal.BATCH
        return False

    def _unwritten(self) -> int:
        return self._queue.added - self._done + self.dropped - self._drops_stored

    def _drop(self) -> None:
        with self._lock:
            self.dropped += 1
        # From the caller's thread, since the writer's may be stuck in the store.
        message = f"The log is dropping records that it cannot store: {self.dropped:,} so far."
        warn((self, "drops"), message, again_after=_WARN_EVERY_SECONDS)

    def _warn(self, error: StoreError | None) -> None:
        if error is None:
            self._healthy_at = monotonic()
        elif not error.transient or monotonic() > self._healthy_at + _QUIET_FAULT_SECONDS:
            message = f"{error} Until then, records wait in memory, up to {_QUEUE_LIMITS}."
            warn((self, "error"), message, again_after=_WARN_EVERY_SECONDS)

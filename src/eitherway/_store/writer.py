"""The log as callers see it: memory only, with a thread that does the storing."""

import contextlib
import math
import threading
import time
import uuid
from collections import deque
from time import monotonic

from eitherway._base import process
from eitherway._base.labels import Mode
from eitherway._base.notices import warn
from eitherway._base.settings import Location, current
from eitherway._base.waiting import Signal
from eitherway._store import feedback, removal
from eitherway._store.appending import Batch, append
from eitherway._store.connection import Connection
from eitherway._store.counts import DAY
from eitherway._store.errors import StoreError
from eitherway._store.ledger import Ledger, Page
from eitherway._store.record import Record, to_row
from eitherway._store.standings import Scope

MAX_HELD = 250_000
"""Records that wait in memory for the store. Past this, new ones are dropped and counted."""

EXIT_PATIENCE_SECONDS = 2.0
"""How long exit waits for a locked store."""

_BATCH = 8192
_WRITE_EVERY_SECONDS = 0.1
_RECONNECT_EVERY_SECONDS = 0.5
_LOAD_EVERY_SECONDS = 1.0
_PRUNE_EVERY_SECONDS = 60.0
_FIRST_LOAD_SECONDS = {"file": 0.5, "server": 2.0}
_OVERDUE_SECONDS = 0.3
_YIELD_SECONDS, _YIELD_EVERY_SECONDS = 0.0001, 0.001
# Processes take turns and servers restart, so such a fault is news only when it lasts.
_USUAL_LOCK_SECONDS = 5.0
_WARN_EVERY_SECONDS = 60.0


class Log:
    """One store's waiting records, and its stored state. Callers never touch the store itself."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.modes: dict[str, Mode] = {}
        self.ledger = Ledger(is_stored=True)
        self.loaded = Signal()
        self.load_by = 0.0
        self.running = False
        self._link = Connection(location)
        self._wake = threading.Event()
        self._records: deque[Record] = deque()
        self._batch: Batch | None = None
        self._name = uuid.uuid4().hex
        self._healthy_at = monotonic()
        self._overdue_at = time.time() + _OVERDUE_SECONDS
        # This guards the counts below. It is never held around the store or a user's code.
        self._progress = threading.Condition()
        self._taken = self._stored = 0
        self._dropped = self._drops_stored = self._drops_warned = 0
        self._rounds = 0
        self._error: StoreError | None = None

    def add(self, record: Record) -> None:
        if len(self._records) < MAX_HELD:
            self._records.append(record)
        else:
            self._drop()
        if not self.running:
            self.start()
        elif record.created_at > self._overdue_at:
            # A busy thread can keep the GIL from the writer for seconds. This hands it over.
            self._overdue_at = time.time() + _YIELD_EVERY_SECONDS
            time.sleep(_YIELD_SECONDS)
        if process.exited:  # A later exit handler made this call, and no flush is to come.
            self.flush(math.inf, EXIT_PATIENCE_SECONDS)

    def start(self) -> None:
        with self._progress:
            if self.running:
                return
            self.loaded, self.load_by = Signal(), self._load_by()
            try:
                threading.Thread(target=self._run, name="eitherway-log", daemon=True).start()
            except RuntimeError:  # No new threads, as at exit. `flush` will do the writing.
                self.loaded.set()
                return
            self.running = True
        process.cover_worker_exit()

    def page(self, scope: Scope) -> Page:
        """A scope's standings. On first use they are empty, until the store has been read."""
        if not (page := self.ledger.pages.get(scope)):
            page = self.ledger.open(scope, self._load_by())
            self._wake.set()
        return page

    def flush(self, until: float, patience: float) -> bool:
        """Wait for all that was added so far, but not on a store that has stopped taking it."""
        with self._progress:
            if not self.running:
                while self._unwritten() and not self._write_batch():
                    pass
                return not self._unwritten()
            wanted, drops = self._taken + len(self._records), self._dropped
            # The round in hand began before this call, so only a later one's failure counts.
            fresh_round = self._rounds + 2
            stored, stalled_at = self._stored, monotonic()
            while self._stored < wanted or self._drops_stored < drops:
                if self._stored > stored:
                    stored, stalled_at = self._stored, monotonic()
                left = min(until, stalled_at + patience) - monotonic()
                broken = self._error and not self._error.passing and self._rounds >= fresh_round
                if broken or left <= 0:
                    return False
                if self._rounds < fresh_round:  # After that, a failing store is not hammered.
                    self._wake.set()
                self._progress.wait(left)
            return True

    def close(self) -> None:
        """At exit: fold the write-ahead log into the file, and own up to what was lost."""
        self._link.close()
        if lost := self._unwritten():
            warn((self, "lost"), f"Records that could not be logged: {lost:,}. {self._error or ''}")

    def _load_by(self) -> float:
        kind = "server" if isinstance(self.location, str) else "file"
        return monotonic() + _FIRST_LOAD_SECONDS[kind]

    def _unwritten(self) -> int:
        return len(self._records) + self._taken - self._stored + self._dropped - self._drops_stored

    def _drop(self, records: int = 1) -> None:
        with self._progress:
            self._dropped += records

    def _run(self) -> None:
        load_due = prune_due = 0.0
        while True:
            self._wake.clear()
            if monotonic() >= load_due or self.ledger.unread_pages():
                self._load()
                load_due = monotonic() + _LOAD_EVERY_SECONDS
            began, behind = time.time(), len(self._records) > _BATCH
            error = self._write_batch()
            if error or not behind:  # Callers need not make way for a store that is failing.
                self._overdue_at = math.inf if error else began + _OVERDUE_SECONDS
            if self._stored and not (error or behind) and monotonic() >= prune_due:
                prune_due = monotonic() + (0 if self._prune() else _PRUNE_EVERY_SECONDS)
            if error and error.kind != "locked":
                self._wake.wait(_RECONNECT_EVERY_SECONDS)
            elif error or not (behind or len(self._records) > _BATCH // 4):
                self._wake.wait(_WRITE_EVERY_SECONDS)
            if current().store != self.location and self._retire():
                return

    def _retire(self) -> bool:
        """Stop, once the process has moved to another store and nothing is left for this one."""
        self._link.close()
        with self._progress:
            # The flag goes down before the look, as `add` looks at the flag after adding.
            self.running = False
            self.running = self._unwritten() > 0
            return not self.running

    def _load(self) -> None:
        """On an error what was last read stays in force, and writing reports the fault."""
        waiting = self.ledger.unread_pages()
        with contextlib.suppress(StoreError):
            if self._link.exists():
                with self._link.connected() as sql:
                    self.modes = feedback.modes(sql)
                    # The store may or may not hold the comparisons of a batch that failed.
                    self.ledger.read(sql, only=waiting if self._batch else None)
        for page in waiting:
            page.loaded.set()
        self.loaded.set()

    def _prune(self) -> bool:
        """Remove a batch of old records, and say whether more are left."""
        days = current().retention_days
        with contextlib.suppress(StoreError):
            if days < math.inf and self._link.exists():
                with self._link.connected() as sql:
                    return removal.prune_batch(sql, time.time() - days * DAY) == removal.BATCH
        return False

    def _write_batch(self) -> StoreError | None:
        """A batch that fails stays in hand for the next round."""
        batch = self._batch = self._batch or self._take_batch()
        error = None
        try:
            if batch:
                self._append(batch)
        except StoreError as failed:
            error = failed
        self._warn(error)
        with self._progress:
            if batch and not error:
                self._batch, self._stored, self._drops_stored = None, self._taken, batch.dropped
            self._error = error
            self._rounds += 1
            self._progress.notify_all()
        return error

    def _append(self, batch: Batch, *, one_by_one: bool = False) -> None:
        try:
            with self._link.connected() as sql:
                refused = append(sql, batch, one_by_one=one_by_one)
                if batch.comparisons:
                    self.ledger.read(sql, now_stored=len(batch.comparisons))
        except StoreError as error:
            if one_by_one or error.kind != "bad_data":
                raise
            self._append(batch, one_by_one=True)
        else:
            self._drop(refused)

    def _take_batch(self) -> Batch | None:
        with self._progress:
            records = [self._records.popleft() for _ in range(min(len(self._records), _BATCH))]
            self._taken += len(records)
        rows, until = [], monotonic() + _WRITE_EVERY_SECONDS
        for done, record in enumerate(records, 1):
            try:
                rows.append(to_row(record))
            except BaseException:  # One bad record must cost no other, nor this thread.
                self._drop()
            if record.redact and monotonic() > until:  # A slow one must not hold back the rest.
                with self._progress:
                    self._records.extendleft(reversed(records[done:]))
                    self._taken -= len(records) - done
                self._wake.set()
                break
        if not records and self._dropped == self._drops_stored:
            return None
        return Batch(self._name, self._rounds, rows, self._dropped, self.ledger.unstored())

    def _warn(self, error: StoreError | None) -> None:
        if error is None:
            self._healthy_at = monotonic()
        elif not error.passing or monotonic() > self._healthy_at + _USUAL_LOCK_SECONDS:
            message = f"{error} Until then, up to {MAX_HELD:,} records wait in memory."
            warn((self, "error"), message, again_after=_WARN_EVERY_SECONDS)
        if (dropped := self._dropped) > self._drops_warned:
            self._drops_warned = dropped
            message = f"The log is dropping records that it cannot store: {dropped:,} so far."
            warn((self, "drops"), message, again_after=_WARN_EVERY_SECONDS)

"""The stored controls, prices and standings, kept in memory by a thread so that calls read none.

The thread and its connection are not the log writer's, so a write that hangs on a server cannot
disable the off switch. On SQLite the two take turns.
"""

import contextlib
import os
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from time import monotonic

from eitherway._base import settings
from eitherway._base.settings import Location
from eitherway._base.threads import Signal, Wakeup, new_lock, start_thread
from eitherway._store import controls, feedback, replies, standings
from eitherway._store.bases import Spellings, StoredBasis
from eitherway._store.db.connection import SERVER_TIMEOUT_SECONDS, Connection
from eitherway._store.db.errors import StoreError
from eitherway._store.db.sql import Sql
from eitherway._store.live import last_seen
from eitherway._store.live.standings_cache import FirstLoad, ScopeStandings
from eitherway._store.standings import Comparison, Scope

_READ_EVERY_SECONDS = 1.0
_FIRST_LOAD_SECONDS = {"file": 0.5, "server": 2.0}
"""How long a call that may need no model waits for the first read."""
_LOCKED_SECONDS = 1.0


class StoredState:
    """With the store off (None), there are no controls, and standings end with the process."""

    def __init__(
        self,
        location: Location | None,
        on_controls_changed: Callable[[], None],
        on_cache_cleared: Callable[[], None],
    ) -> None:
        self.controls: Mapping[str, controls.Controls] = {}
        self.prices: Mapping[str, feedback.Price] = {}
        self.writer_id = uuid.uuid4().hex
        """Names this process's batches in the store."""
        self._location = location
        self._on_controls_changed, self._on_cache_cleared = on_controls_changed, on_cache_cleared
        self._cache_generation = 0
        self._scopes: dict[Scope, ScopeStandings] = {}
        self._bases: dict[Spellings, StoredBasis] = {}
        self._running = self._closed = self._has_read = False
        self.thread: Signal | None = None
        self._lock = new_lock()
        self._wakeup = Wakeup()
        self.loaded = self._first_load()

    def start(self) -> None:
        """Start reading, unless the thread is running already."""
        with self._lock:
            if self._location and not (self._running or self._closed):
                connection = Connection(self._location, SERVER_TIMEOUT_SECONDS, as_found=True)
                self._running = True
                self.loaded = self._first_load()
                self.thread = start_thread("state", lambda: self._run(connection))
                self._running = self.thread is not None
            if not self._running:
                self._fall_back_to_last_seen()
                self.loaded.set()

    def basis_of(self, spellings: Spellings) -> StoredBasis:
        if spellings not in self._bases:
            known = None if self._location else spellings.default
            self._bases.setdefault(spellings, StoredBasis(spellings, self._first_load(), known))
            self.read_soon()
        return self._bases[spellings]

    def standings_of(self, scope: Scope) -> ScopeStandings:
        if scope not in self._scopes:
            new = ScopeStandings(scope, self._first_load(), is_stored=self._location is not None)
            self._scopes.setdefault(scope, new)
            self.read_soon()
        return self._scopes[scope]

    def take_due_comparisons(self, batch: int) -> list[Comparison]:
        return [one for scope in list(self._scopes.values()) for one in scope.take_due(batch)]

    def make_comparisons_due(self) -> None:
        for scope in list(self._scopes.values()):
            scope.make_due()

    def stop_waiting_for_audits(self) -> None:
        for scope in list(self._scopes.values()):
            scope.stop_waiting_for_audits()

    def has_unsent_comparisons(self) -> bool:
        return any(scope.has_unsent() for scope in list(self._scopes.values()))

    def read_soon(self) -> None:
        self._wakeup.wake()

    def close(self) -> None:
        self._closed = True
        self._wakeup.wake()

    def _first_load(self) -> FirstLoad:
        kind = "server" if isinstance(self._location, str) else "file"
        load = FirstLoad(monotonic() + _FIRST_LOAD_SECONDS[kind])
        if not self._running:
            load.set()
        return load

    def _run(self, connection: Connection) -> None:
        with contextlib.closing(connection):
            while not self._should_stop():
                self._read(connection)
                self._wakeup.sleep(_READ_EVERY_SECONDS)

    def _should_stop(self) -> bool:
        """Stop once closed, or once the process has moved to another store."""
        with self._lock:
            self._running = not self._closed and settings.current().store == self._location
            if not self._running:
                self.loaded.set()
                for scope in list(self._scopes.values()):
                    scope.loaded.set()
                for basis in list(self._bases.values()):
                    basis.loaded.set()
            return not self._running

    def _read(self, connection: Connection) -> None:
        """After an error, what was last read stays in force. The writer reports the fault."""
        scopes, found = list(self._scopes.values()), []
        bases = [one for one in list(self._bases.values()) if one.basis is None]
        try:
            if bases and not connection.store_exists():
                self._read_bases(None, bases)
            if self._is_new(connection):
                self._has_read = True
            else:
                with connection.use() as sql:
                    try:
                        self._read_settings(sql)
                    finally:  # A new database has no settings' tables yet.
                        self._read_bases(sql, bases)
                    found = [
                        standings.read_with_batch(sql, s.scope, self.writer_id) for s in scopes
                    ]
        except StoreError as error:
            # A lock is usually brief, and the store behind it may hold a pause.
            if error.kind == "locked" and monotonic() < self.loaded.until + _LOCKED_SECONDS:
                return self.read_soon()
            self._fall_back_to_last_seen()
        for scope, (stored, last_batch) in zip(scopes, found, strict=False):
            scope.refresh(stored, last_batch)
        for scope in scopes:
            scope.loaded.set()
        for basis in bases:
            basis.loaded.set()
        return self.loaded.set()

    def _is_new(self, connection: Connection) -> bool:
        """Whether there is no store yet. Raises `StoreError` if its whole folder is missing."""
        if connection.store_exists():
            return False
        assert isinstance(self._location, Path)
        if not os.path.isdir(self._location.parent):  # noqa: PTH112  It may be an unmounted disk.
            raise StoreError(self._location, "its folder is missing", "", "away")
        return True

    def _read_bases(self, sql: Sql | None, bases: list[StoredBasis]) -> None:
        for basis in bases:
            basis.read(sql)
            self._on_controls_changed()  # So that plans are built again.

    def _read_settings(self, sql: Sql) -> None:
        seen = last_seen.read(sql)
        if seen != (self.controls, self.prices) or not self._has_read:
            self._obey(seen)
            last_seen.save(sql.location, seen)
        self._has_read = True
        if (generation := replies.generation(sql)) != self._cache_generation:
            self._cache_generation = generation
            self._on_cache_cleared()

    def _fall_back_to_last_seen(self) -> None:
        """For a process that has never reached the store."""
        if self._location and not self._has_read:
            self._obey(last_seen.load(self._location))

    def _obey(self, seen: last_seen.Seen) -> None:
        self.prices = seen.prices
        if seen.controls != self.controls:
            self.controls = seen.controls
            self._on_controls_changed()

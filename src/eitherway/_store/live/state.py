"""The stored controls, prices and standings, kept in memory by a thread so that calls read none.

The thread and its connection are not the log writer's, so a write that hangs on a server cannot
disable the off switch. On SQLite the two take turns.
"""

import os
import uuid
from collections.abc import Callable, Mapping
from math import inf
from time import monotonic

from eitherway._base.settings import Location
from eitherway._store import controls, hook_models, replies, standings
from eitherway._store.bases import Spellings, StoredBasis
from eitherway._store.db.errors import StoreError
from eitherway._store.db.sql import Sql
from eitherway._store.hook_models import HookModels
from eitherway._store.live import last_seen
from eitherway._store.live.standings_cache import FirstLoad, ScopeStandings
from eitherway._store.live.thread import StoreThread
from eitherway._store.prices import Price
from eitherway._store.standings import Comparison, Scope

_READ_EVERY_SECONDS = 1.0
_REPORT_SECONDS = 10.0
_FIRST_LOAD_SECONDS = {"file": 0.5, "server": 2.0}
"""How long a call that may need no model waits for the first read."""
_LOCKED_SECONDS = 1.0


class StoredState:
    """What calls read. With no store it has no controls, and standings end with the process."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.controls: Mapping[str, controls.Controls] = {}
        self.prices: Mapping[str, Price] = {}
        self.hook_models: dict[str, HookModels] = {}
        self._reported_at: dict[str, float] = {}
        self.writer_id = uuid.uuid4().hex
        """Names this process's batches in the store."""
        self.reader: StateReader | None = None
        self.scopes: dict[Scope, ScopeStandings] = {}
        self.bases: dict[Spellings, StoredBasis] = {}
        self.on_change = on_change
        self.loaded = self.first_load()

    def basis_of(self, spellings: Spellings) -> StoredBasis:
        if spellings not in self.bases:
            known = None if self.reader else spellings.default
            self.bases.setdefault(spellings, StoredBasis(spellings, self.first_load(), known))
            self.read_soon()
        return self.bases[spellings]

    def standings_of(self, scope: Scope) -> ScopeStandings:
        if scope not in self.scopes:
            new = ScopeStandings(scope, self.first_load(), is_stored=self.reader is not None)
            self.scopes.setdefault(scope, new)
            self.read_soon()
        return self.scopes[scope]

    def report(self, decision: str, model: str) -> str | None:
        """Note the model that a hook has used. Return it if it is news, to be stored."""
        known = self.hook_models.get(decision)
        if known and known.latest == model:
            return None
        self.hook_models[decision] = HookModels(known.first if known else model, model)
        self._reported_at[decision] = monotonic()
        self.on_change()
        return model

    def adopt(self, decision: str, stored: HookModels) -> None:
        """Take the store's word, unless it may predate this process's own report."""
        if monotonic() < self._reported_at.get(decision, -inf) + _REPORT_SECONDS:
            stored = stored._replace(latest=self.hook_models[decision].latest)
        self.hook_models[decision] = stored

    def take_due_comparisons(self, batch: int) -> list[Comparison]:
        return [one for scope in list(self.scopes.values()) for one in scope.take_due(batch)]

    def make_comparisons_due(self) -> None:
        for scope in list(self.scopes.values()):
            scope.make_due()

    def has_unsent_comparisons(self) -> bool:
        return any(scope.has_unsent() for scope in list(self.scopes.values()))

    def read_soon(self) -> None:
        if self.reader:
            self.reader.wake()

    def first_load(self) -> FirstLoad:
        """A signal for the next read. It is set already if no read will come."""
        is_server = self.reader and isinstance(self.reader.location, str)
        load = FirstLoad(monotonic() + _FIRST_LOAD_SECONDS["server" if is_server else "file"])
        if not (self.reader and self.reader.is_running):
            load.set()
        return load

    def obey(self, seen: last_seen.Seen) -> None:
        self.prices = seen.prices
        if seen.controls != self.controls:
            self.controls = seen.controls
            self.on_change()


class StateReader(StoreThread):
    def __init__(
        self, location: Location, state: StoredState, on_cache_cleared: Callable[[], None]
    ) -> None:
        super().__init__("state", location, as_found=True)
        self._state, self._on_cache_cleared = state, on_cache_cleared
        self._cache_generation, self._has_read = 0, False
        self._hook_models: dict[str, HookModels] = {}

    def start(self) -> None:
        with self._lock:
            if not (self.is_running or self.is_closed):
                super().start()
                self._state.loaded = self._state.first_load()

    def _round(self) -> float:
        """After an error, what was last read stays in force. The writer reports the fault."""
        with self._lock:  # Until `start` has made the signal that this round sets.
            state, found = self._state, []
        scopes = list(state.scopes.values())
        bases = [one for one in list(state.bases.values()) if one.basis is None]
        try:
            if self.connection.store_exists():
                with self.connection.use() as sql:
                    try:
                        self._read_settings(sql)
                    finally:  # A new database has no tables yet, and so no stored basis either.
                        self._read_bases(sql, bases)
                    found = [
                        standings.read_with_batch(sql, s.scope, state.writer_id) for s in scopes
                    ]
            else:
                self._read_bases(None, bases)
                # A new store has no pauses. A missing folder may be a disk that is not mounted.
                self._has_read |= os.path.isdir(os.path.dirname(self.location))  # noqa: PTH112, PTH120
        except StoreError as error:
            # A lock is usually brief, and the store behind it may hold a pause.
            if error.kind == "locked" and monotonic() < state.loaded.until + _LOCKED_SECONDS:
                return 0.0
        for scope, (stored, last_batch) in zip(scopes, found, strict=False):
            scope.refresh(stored, last_batch)
        self._finish_loading([one.loaded for one in scopes] + [one.loaded for one in bases])
        return _READ_EVERY_SECONDS

    def _release_waiters(self) -> None:
        scopes, bases = list(self._state.scopes.values()), list(self._state.bases.values())
        self._finish_loading([one.loaded for one in scopes] + [one.loaded for one in bases])

    def _finish_loading(self, loads: list[FirstLoad]) -> None:
        if not (self._has_read or self.is_closed):  # The store is away.
            self._state.obey(last_seen.load(self.location))
        for load in (*loads, self._state.loaded):
            load.set()

    def _read_bases(self, sql: Sql | None, bases: list[StoredBasis]) -> None:
        for basis in bases:
            basis.read(sql)
            self._state.on_change()

    def _read_settings(self, sql: Sql) -> None:
        seen = last_seen.read(sql)
        if seen != (self._state.controls, self._state.prices) or not self._has_read:
            self._state.obey(seen)
            last_seen.save(self.location, seen)
        self._has_read = True
        stored = hook_models.read(sql)
        # Only what has changed in the store, which may lack this process's latest reports.
        if changed := stored.items() - self._hook_models.items():
            self._hook_models = stored
            for decision, models in changed:
                self._state.adopt(decision, models)
            self._state.on_change()
        if (generation := replies.generation(sql)) != self._cache_generation:
            self._cache_generation = generation
            self._on_cache_cleared()

"""One thread, with one connection, that loads, checks and refits all of a store's learners."""

import contextlib
import io
import json
import math
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from time import monotonic

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.notices import log, report_error, warn
from eitherway._base.problem import Problem
from eitherway._base.settings import Location
from eitherway._base.threads import Signal
from eitherway._learning import saved
from eitherway._learning.encoder import Encoder, download, find
from eitherway._learning.learner import FITTING, Learner, LoadedFit
from eitherway._learning.refit import Refit, cooldown_elapsed
from eitherway._store import learners
from eitherway._store.db.errors import StoreError
from eitherway._store.learners import Scope, State
from eitherway._store.live.thread import StoreThread

_ROUND_SECONDS, _RETRY_SECONDS = 1.0, 60.0
_LEASE_POLL_SECONDS = 0.2
_SLOW_SECONDS = 1.0  # Other processes are told of a call that has waited this long.
_LOGGING_SECONDS = 1.0  # For a finished call's record to reach the store.


class Trainer(StoreThread):
    def __init__(self, location: Location) -> None:
        super().__init__("learning", location)
        self._learners: dict[Scope, Learner] = {}
        self._encoders: dict[str, Encoder] = {}
        self._id, self._synced_at = uuid.uuid4().hex, 0.0
        self._flushed: Signal | None = None
        self._flushed_until: dict[Learner, float] = {}

    def learner(self, scope: Scope, schema: str, model: str | None) -> Learner:
        """Return the scope's learner, whose stored fit then starts to load."""
        if scope not in self._learners:
            codec = AnswerCodec(json.loads(schema))
            self._learners.setdefault(scope, Learner(scope, codec, model, self.wake))
            self._synced_at = 0.0
            self.wake()
        if not self.is_closed:
            self.start()
        return self._learners[scope]

    def settled_times(self) -> dict[Learner, float]:
        return {learner: learner.settled_at() for learner in list(self._learners.values())}

    def flush(self, settled_times: dict[Learner, float], until: float) -> bool:
        """Wait until the stored fits are loaded and no other is due. Write the log first."""
        with self._lock:
            if not self.is_running:
                return True
            flushed = self._flushed = self._flushed or Signal()
            self._flushed_until = settled_times
        self.wake()
        return flushed.wait(until)

    def _round(self) -> float:
        with self._lock:
            flushed, self._flushed = self._flushed, None
        for learner, state in self._sync_all(is_flush=flushed is not None):
            with self._guarded(learner):
                self._tend(learner, state, is_flush=flushed is not None)
        if flushed:
            flushed.set()
        return 0.0 if self._flushed else _ROUND_SECONDS

    def _release_waiters(self) -> None:
        for learner in list(self._learners.values()):
            learner.fit = None
            learner.loaded.set()
            learner.settled.set()
        if self._flushed:
            self._flushed.set()
        self._flushed = None

    def _sync_all(self, *, is_flush: bool = False) -> list[tuple[Learner, State]]:
        """Bring every learner that is in use up to date. Returns those that may be refitted."""
        self._synced_at, found = monotonic(), []
        for learner in list(self._learners.values()):
            is_needed = is_flush or learner.is_active or learner.fit or not learner.settled.is_set
            with self._guarded(learner):
                state = (
                    self._sync(learner, is_flush=is_flush)
                    if is_needed and not self.is_leaving
                    else None
                )
                if state and learner.may_write:
                    self._announce_slow_calls(learner)
                    found.append((learner, state))
            learner.loaded.set()
            learner.settled.set()
        return found

    def _go_on(self) -> bool:
        """Between a long fit's steps, the other learners must still load, and forget."""
        if monotonic() > self._synced_at + _ROUND_SECONDS:
            self._sync_all()
        return not self.is_leaving

    @contextlib.contextmanager
    def _guarded(self, learner: Learner) -> Iterator[None]:
        """Keep one learner's failure from the others. With the store away, its last fit stays."""
        name = f"The learner of {learner.scope.decision!r}"
        try:
            yield
            return
        except StoreError:  # The log's writer reports that fault.
            return
        except Problem as error:
            warn((name, "problem"), f"{name} cannot learn. {error}", again_after=3600)
            problem = str(error)
        except Exception as error:
            report_error(name, error)
            problem = f"It raised {type(error).__name__}. The app's log has the traceback."
        learner.retry_at = monotonic() + _RETRY_SECONDS
        if learner.may_write:
            with contextlib.suppress(StoreError):
                self.connection.run(lambda sql: learners.set_problem(sql, learner.scope, problem))

    def _tend(self, learner: Learner, state: State | None, *, is_flush: bool) -> None:
        """Stop a learner that has drifted, and refit one that is due."""
        if not (
            state and (is_flush or (learner.is_active and monotonic() >= learner.cooldown_until))
        ):
            return
        refit = Refit(self.connection, learner)
        if refit.stop_if_drifted(state):
            state = self._sync(learner)
        settled_at = self._evidence_until(learner, state, is_flush=is_flush) if state else 0.0
        while state and monotonic() >= learner.retry_at and refit.is_due(state, settled_at):
            if not (self._go_on() and (is_flush or cooldown_elapsed(state))):
                return
            if state.leased_until > time.time():  # A flush waits for the other process's fit.
                self._wakeup.sleep(_LEASE_POLL_SECONDS)
            elif refit.run(state, settled_at, self._encoder(learner), self._go_on):
                self._sync(learner)
                return
            state = self._sync(learner)

    def _announce_slow_calls(self, learner: Learner) -> None:
        if (oldest := learner.settled_at()) < time.time() - _SLOW_SECONDS:
            self.connection.run(
                lambda sql: learners.hold_evidence(sql, learner.scope, self._id, oldest)
            )

    def _evidence_until(self, learner: Learner, state: State, *, is_flush: bool) -> float:
        """Ignore recent calls: slow disagreements may not be logged yet."""
        past_deadline = time.time() - learner.max_deadline - _LOGGING_SECONDS
        if not is_flush:
            return past_deadline
        is_held = state.held_by != self._id and state.held_until > time.time()
        return min(self._flushed_until.get(learner, 0.0), state.held_from if is_held else math.inf)

    def _sync(self, learner: Learner, *, is_flush: bool = False) -> State | None:
        """Read the stored state and load its fit. A state is started only for logged calls."""
        run, scope, state = self.connection.run, learner.scope, None
        if learner.is_active or self.connection.store_exists():
            state = run(lambda sql: learners.read(sql, scope))
            may_start = not state and learner.may_write
            if may_start and (
                learner.is_active or (is_flush and Refit(self.connection, learner).has_answers())
            ):
                state = run(lambda sql: learners.create(sql, scope, learner.started_at))
        while not self._serve(learner, state):
            state = run(lambda sql: learners.read(sql, scope))
        return state

    def _serve(self, learner: Learner, state: State | None) -> bool:
        """Serve what the store has. Returns False if its fit was replaced or deleted meanwhile."""
        if not (state and state.fitted.fitted_at):
            learner.fit = None
        elif learner.fit and learner.fit.fitted_at == state.fitted.fitted_at:
            learner.fit = learner.fit._replace(threshold=state.fitted.threshold)
        elif monotonic() >= learner.retry_at:
            loaded = None
            try:
                loaded = self._load(learner, state)
            finally:  # The old fit serves until now, but must not outlive a failure.
                learner.fit = loaded
            return loaded is not None
        return True

    def _load(self, learner: Learner, state: State) -> LoadedFit | None:
        encoder = self._encoder(learner)
        if (data := self.connection.run(lambda sql: learners.read_fit(sql, state))) is None:
            return None
        try:
            with FITTING:
                classifier = saved.load(io.BytesIO(data), "its fit", lambda _: encoder).classifier
        except Problem:
            if not learner.may_write:
                return LoadedFit(None, None, None)  # It is tried again, and mended after a call.
            log(
                f"Refitting {learner.scope.decision!r}: its fit is damaged, or its encoder changed."
            )
            self.connection.run(lambda sql: learners.delete_damaged_fit(sql, state))
            return None
        return LoadedFit(classifier, state.fitted.fitted_at, state.fitted.threshold)

    def _encoder(self, learner: Learner) -> Encoder | None:
        """Learners share an encoder, which takes tens of megabytes."""
        if (name := learner.scope.encoder) != "none" and name not in self._encoders:
            if not (files := find(name, Path())):
                learner.loaded.set()  # No call waits for a download.
                files = download(name)
            with FITTING:
                self._encoders[name] = Encoder(name, files, threads=1)
        return self._encoders.get(name)

"""One learner in one process: a thread keeps its fit in step with the store, and refits it."""

import contextlib
import io
import json
import math
import time
import uuid
from time import monotonic
from typing import NamedTuple

from eitherway._base import settings
from eitherway._base.notices import log, report_error, warn
from eitherway._base.problem import Problem
from eitherway._base.threads import Signal, Wakeup, new_lock, start_thread
from eitherway._core.define.definition import Definition
from eitherway._learning import saved
from eitherway._learning.classifier import Classifier
from eitherway._learning.learners import FITTING, GUESSING, Learners
from eitherway._learning.trainer import Trainer
from eitherway._store import learners
from eitherway._store.db.connection import SERVER_TIMEOUT_SECONDS, Connection
from eitherway._store.db.errors import StoreError
from eitherway._store.learners import Scope, State
from eitherway._store.live.standings_cache import FirstLoad
from eitherway._store.logged_type import LoggedType

_ROUND_SECONDS, _RETRY_SECONDS = 1.0, 60.0
_LEASE_POLL_SECONDS = 0.2
_MAX_LOAD_WAIT_SECONDS = 2.0
_ACTIVE_SECONDS = 60.0  # After its last call, a process goes on checking for this long.
_SLOW_SECONDS = 1.0  # Other processes are told of a call that has waited this long.
_LOGGING_SECONDS = 1.0  # For a finished call's record to reach the store.


class _Loaded(NamedTuple):
    classifier: Classifier
    fitted_at: float | None
    threshold: float | None


class Learner:
    def __init__(
        self, owner: Learners, scope: Scope, definition: Definition, model: str | None
    ) -> None:
        """Nothing runs until `start`.

        Args:
            model: The name under which the teacher's answers are logged. None takes any that is
                no other learner's.
        """
        self.loaded = FirstLoad(0.0)
        """Set once it is known whether a stored fit can answer at once."""
        self.thread: Signal | None = None
        self.in_flight: set[float] = set()
        """When each call that now waits for the model began, on the wall clock."""
        self._owner, self._scope = owner, scope
        self._connection = Connection(owner.location, SERVER_TIMEOUT_SECONDS)
        declared = LoggedType(json.loads(definition.value_schema)).closed_choices or []
        self._trainer = Trainer(self._connection, scope, declared, model, self._should_stop)
        self._fit: _Loaded | None = None
        self._started_at, self._retry_at = time.time(), 0.0
        self._id, self._max_deadline = uuid.uuid4().hex, definition.options.deadline
        self._active_until = self._flushed_until = 0.0
        self._running = self._closed = False
        self._flushed: Signal | None = None
        self._lock, self._wakeup = new_lock(), Wakeup()

    @property
    def is_skipping(self) -> bool:
        return (fit := self._fit) is not None and fit.threshold is not None

    def sure_guess(self, text: str) -> tuple[str, float] | None:
        """The answer as JSON, and its score. It takes milliseconds, so keep it off apps' loops."""
        if not (text and (fit := self._fit)) or fit.threshold is None:
            return None
        with GUESSING:
            index, score = fit.classifier.guess(text)
        return (fit.classifier.choices[index], score) if score >= fit.threshold else None

    def note_call(self, deadline: float) -> None:
        self._max_deadline = max(deadline, self._max_deadline)
        was_idle, self._active_until = (
            not self._is_active(),
            monotonic() + deadline + _ACTIVE_SECONDS,
        )
        if was_idle:
            self._wakeup.wake()

    def start(self) -> None:
        with self._lock:
            if not (self._running or self._closed):
                self.loaded = FirstLoad(monotonic() + _MAX_LOAD_WAIT_SECONDS)
                self.thread = start_thread("learning", self._run)
                self._running = self.thread is not None
            if not self._running:
                self.loaded.set()

    def settled_at(self) -> float:
        """The time before which all of this process's calls have their answers."""
        return min(self.in_flight.copy(), default=time.time())

    def flush(self, settled_at: float, until: float) -> bool:
        """Wait until the stored fit is loaded and no other is due. Write the log first."""
        with self._lock:
            if not self._running:
                return True
            flushed = self._flushed = self._flushed or Signal()
            self._flushed_until = settled_at
        self._wakeup.wake()
        return flushed.wait(until)

    def close(self) -> None:
        self._closed = True
        self._wakeup.wake()

    def _is_active(self) -> bool:
        return monotonic() < self._active_until

    def _should_stop(self) -> bool:
        return self._closed or settings.current().store != self._owner.location

    def _run(self) -> None:
        while True:
            with self._lock:
                flushed, self._flushed = self._flushed, None
                is_running = self._running = not self._should_stop()
            is_needed = flushed or self._is_active() or self._fit or not self.loaded.is_set
            if is_running and is_needed:
                self._guarded_round(is_flush=flushed is not None)
            for signal in filter(None, (self.loaded, flushed)):
                signal.set()
            if not is_running:
                self._fit = None
                return self._connection.close()
            self._wakeup.sleep(_ROUND_SECONDS)

    def _guarded_round(self, *, is_flush: bool) -> None:
        """With the store away, the last fit stays in force. The log's writer reports that fault."""
        name = f"The learner of {self._scope.decision!r}"
        try:
            with contextlib.suppress(StoreError):
                self._round(is_flush=is_flush)
        except Problem as problem:
            warn((name, "problem"), f"{name} cannot learn. {problem}", again_after=3600)
            self._back_off(str(problem))
        except Exception as error:
            report_error(name, error)
            self._back_off(f"It raised {type(error).__name__}. The app's log has the traceback.")

    def _back_off(self, problem: str) -> None:
        self._retry_at = monotonic() + _RETRY_SECONDS
        if not settings.current().trial:
            with contextlib.suppress(StoreError):
                self._connection.run(lambda sql: learners.set_problem(sql, self._scope, problem))

    def _round(self, *, is_flush: bool) -> None:
        state, trainer = self._synced(is_flush=is_flush), self._trainer
        self.loaded.set()
        if not state or settings.current().trial:
            return
        if (oldest := self.settled_at()) < time.time() - _SLOW_SECONDS:
            self._connection.run(
                lambda sql: learners.hold_evidence(sql, self._scope, self._id, oldest)
            )
        if not (is_flush or (self._is_active() and trainer.is_rested)):
            return
        if trainer.stop_if_drifted(state):
            state = self._synced()
        settled_at = self._evidence_until(state, is_flush=is_flush) if state else 0.0
        while state and monotonic() >= self._retry_at and trainer.is_due(state, settled_at):
            if self._should_stop() or not (is_flush or trainer.may_refit(state)):
                return
            if state.leased_until > time.time():  # A flush waits for the other process's fit.
                self._wakeup.sleep(_LEASE_POLL_SECONDS)
            else:
                encoder = self._owner.encoder(self._scope.encoder, may_download=True)
                previous = self._fit.classifier if self._fit else None
                if trainer.refit(state, settled_at, encoder, previous):
                    self._synced()
                    return
            state = self._synced()

    def _evidence_until(self, state: State, *, is_flush: bool) -> float:
        """Later answers prove nothing yet: a model that is slow to disagree has only agreed."""
        past_deadline = time.time() - self._max_deadline - _LOGGING_SECONDS
        if not is_flush:
            return past_deadline
        is_held = state.held_by != self._id and state.held_until > time.time()
        return max(
            past_deadline, min(self._flushed_until, state.held_from if is_held else math.inf)
        )

    def _synced(self, *, is_flush: bool = False) -> State | None:
        """Read the stored state and load its fit. A state is started only for logged calls."""
        is_active, run = self._is_active(), self._connection.run
        state = None
        if is_active or self._connection.store_exists():
            state = run(lambda sql: learners.read(sql, self._scope))
            is_wanted = not state and (is_active or (is_flush and self._trainer.has_answers()))
            if is_wanted and not settings.current().trial:
                state = run(lambda sql: learners.create(sql, self._scope, self._started_at))
        while not self._serve(state):
            state = run(lambda sql: learners.read(sql, self._scope))
        return state

    def _serve(self, state: State | None) -> bool:
        """Serve what the store has. Returns False if its fit was replaced or deleted meanwhile."""
        if not (state and state.fitted.fitted_at):
            self._fit = None
        elif self._fit and self._fit.fitted_at == state.fitted.fitted_at:
            self._fit = self._fit._replace(threshold=state.fitted.threshold)
        elif monotonic() >= self._retry_at:
            loaded = None
            try:
                loaded = self._load(state)
            finally:  # The old fit serves until now, but must not outlive a failure.
                self._fit = loaded
            return loaded is not None
        return True

    def _load(self, state: State) -> _Loaded | None:
        name = self._scope.encoder
        if not self._owner.encoder(name, may_download=False) and name != "none":
            self.loaded.set()  # No call waits for a download.
        encoder = self._owner.encoder(name, may_download=True)
        if (data := self._connection.run(lambda sql: learners.read_fit(sql, state))) is None:
            return None
        try:
            with FITTING:
                classifier = saved.load(io.BytesIO(data), "its fit", lambda _: encoder).classifier
        except Problem:
            if settings.current().trial:
                raise
            log(f"Refitting {self._scope.decision!r}: its fit is damaged, or its encoder changed.")
            self._connection.run(lambda sql: learners.delete_damaged_fit(sql, state))
            return None
        assert isinstance(classifier, Classifier)
        return _Loaded(classifier, state.fitted.fitted_at, state.fitted.threshold)

"""Gives learners their stored fits, within a bound on the memory that they take together."""

import io
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path
from time import monotonic

from eitherway._base.notices import log
from eitherway._base.problem import Problem
from eitherway._learning.classifier import Classifier
from eitherway._learning.formats import saved
from eitherway._learning.learner import FITTING, Learner, LoadedFit
from eitherway._learning.likeness.encoder import Encoder, fetch, find_best
from eitherway._store import learners
from eitherway._store.db.connection import Connection
from eitherway._store.learners import State

MAX_BYTES = 192 * 2**20
_MIN_IDLE_SECONDS = 2.0  # Or learners that are all busy would evict each other without end.


class Loader:
    def __init__(self, connection: Connection, everyone: Callable[[], Sequence[Learner]]) -> None:
        self._connection, self._everyone = connection, everyone
        self._encoders: dict[str, Encoder] = {}

    def serve_latest(self, learner: Learner) -> State | None:
        return self.serve(learner, self._read(learner))

    def serve(self, learner: Learner, state: State | None) -> State | None:
        """Make a learner answer as a stored state says. Return that state, or a later one."""
        while state and (fitted_at := state.fitted.fitted_at):
            if learner.fit and learner.fit.fitted_at == fitted_at:
                learner.fit = learner.fit._replace(skips=state.fitted.threshold is not None)
            elif monotonic() >= learner.retry_at and not self._load(learner, state):
                state = self._read(learner)
                continue
            return state
        if learner.fit and learner.fit.encoder:  # Its texts may be ones to forget.
            learner.fit.encoder.encode.cache_clear()
        learner.fit = None
        return state

    def encoder(self, learner: Learner) -> Encoder | None:
        """Learners share an encoder, which takes tens of megabytes."""
        if (name := learner.scope.encoder) != "none" and name not in self._encoders:
            if not (files := find_best(name, Path())):
                for waiting in self._everyone():  # No call waits for a download.
                    waiting.loaded.set()
                files = fetch(name)
            with FITTING:
                self._encoders[name] = Encoder(name, files, threads=1)
        return self._encoders.get(name)

    def _read(self, learner: Learner) -> State | None:
        return self._connection.run(lambda sql: learners.read(sql, learner.scope))

    def _load(self, learner: Learner, state: State) -> bool:
        """Return False if the fit was replaced or deleted meanwhile."""
        loaded = None
        try:  # The old fit serves until the end, but must not outlive a failure.
            if learner.used_at < learner.evicted_at or not self._make_room(learner):
                return True
            encoder = self.encoder(learner)
            if (data := self._connection.run(lambda sql: learners.read_fit(sql, state))) is None:
                return False
            if not (classifier := _parsed(data, encoder)):
                return self._give_up(learner, state)
            skips, size = state.fitted.threshold is not None, 2 * len(data)
            loaded = LoadedFit(classifier, encoder, state.fitted.fitted_at or 0, skips, size, {})
            return True
        finally:
            learner.fit = loaded

    def _give_up(self, learner: Learner, state: State) -> bool:
        if not learner.may_write:  # It is tried again, and mended after a call.
            return True
        log(f"Refitting {learner.scope.decision!r}: its fit is damaged, or its encoder changed.")
        self._connection.run(lambda sql: learners.delete_damaged_fit(sql, state))
        return False

    def _make_room(self, learner: Learner) -> bool:
        """Evict the fits that have been idle longest. Each loads again after its next call."""
        others = [one for one in self._everyone() if one.fit and one is not learner]
        excess = sum(one.fit.size for one in others if one.fit) - MAX_BYTES
        for one in sorted(others, key=attrgetter("used_at")) if excess > 0 else ():
            if one.fit and excess > 0 and one.used_at < monotonic() - _MIN_IDLE_SECONDS:
                excess, one.fit, one.evicted_at = excess - one.fit.size, None, monotonic()
        return excess <= 0


def _parsed(data: bytes, encoder: Encoder | None) -> Classifier | None:
    try:
        with FITTING:
            found = saved.load(io.BytesIO(data), "its fit", lambda *_: encoder).classifier
    except Problem:
        return None
    return found if isinstance(found, Classifier) else None

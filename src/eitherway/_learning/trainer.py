"""One thread, with one connection, that checks and refits all of a store's learners."""

import contextlib
import math
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from time import monotonic

from eitherway._base.notices import report_error, warn
from eitherway._base.problem import Problem
from eitherway._base.settings import Location
from eitherway._base.threads import Signal
from eitherway._learning.corrections.taught import Taught
from eitherway._learning.learner import Learner, Subject, short_digest
from eitherway._learning.loader import Loader
from eitherway._learning.refit import Refit, cooldown_elapsed
from eitherway._store import learners
from eitherway._store.db.errors import StoreError
from eitherway._store.learners import Scope, State
from eitherway._store.live.thread import StoreThread

_ROUND_SECONDS, _RETRY_SECONDS = 1.0, 60.0
_LEASE_POLL_SECONDS = 0.2
_SLOW_SECONDS = 1.0  # Other processes are told of a call that has waited this long.
_NEWS_SECONDS = 3.0  # By then a call is either logged, or known to be slow.
_COOLDOWN_AFTER_A_CHECK = 20  # Times as long as it took, which bounds the CPU that checks take.
_LOAD_SECONDS, _BUSY_SHARE, _REST = 0.02, 0.6, 10
_BURST, _MAX_LULL_WAIT_SECONDS = 64, 30.0
_MAX_LEARNERS = 4000


class Trainer(StoreThread):
    def __init__(self, location: Location) -> None:
        super().__init__("learning", location)
        self._learners: dict[Scope, Learner] = {}
        self._taught = defaultdict[str, Taught](Taught)
        self._loader = Loader(self.connection, self._all)
        self._id, self._synced_at = uuid.uuid4().hex, 0.0
        self._has_newcomer, self._load_at = False, (0.0, 0.0)
        self._flushed: Signal | None = None
        self._flushed_until: dict[Learner, float] = {}

    def learner(
        self,
        scope: Scope,
        subject: Subject,
        model: str | None,
        partition: str = "",
        choices: Sequence[str] | None = None,
    ) -> Learner:
        """Return the learner of a partition and a list. Its stored fit then starts to load."""
        if partition or choices:
            setting = scope.setting + (f"-{short_digest(sorted(choices))}" if choices else "")
            scope = scope._replace(partition_key=partition, setting=setting)
        if not (found := self._learners.get(scope)):
            taught = self._taught[scope.decision] if scope.teacher == "both" else None
            new = Learner(scope, subject, model, choices, taught, self.wake)
            found, self._has_newcomer = self._learners.setdefault(scope, new), True
            self.wake()
        if found.subject != subject:  # It was defined again, perhaps to mend a problem.
            found.subject, found.retry_at = subject, 0.0
        found.used_at = monotonic()
        if not (self.is_running or self.is_closed):
            self.start()
        return found

    def settled_times(self) -> dict[Learner, float]:
        return {learner: learner.settled_at() for learner in self._all()}

    def flush(self, settled_times: dict[Learner, float], until: float) -> bool:
        """Wait until the stored fits are loaded and no other is due. Write the log first."""
        with self._lock:
            if not self.is_running:
                return True
            flushed = self._flushed = self._flushed or Signal()
            self._flushed_until = settled_times
        self.wake()
        return flushed.wait(until)

    def _all(self) -> list[Learner]:
        return list(self._learners.values())

    def _round(self) -> float:
        with self._lock:
            flushed, self._flushed = self._flushed, None
        in_use = self._sync_due(is_flush=flushed is not None)
        due = {
            learner: state
            for learner, state in in_use
            if flushed or (learner.is_active and monotonic() >= learner.cooldown_until)
        }
        # All start before any is fitted, since a hook's learner leaves others' models to them.
        for learner in [learner for learner, state in due.items() if not state]:
            with self._guarded(learner), _cooling(learner, len(in_use)):
                due[learner] = Refit(self.connection, learner).start()
        for learner, state in due.items():
            with self._guarded(learner):
                self._tend(learner, state, len(in_use), is_flush=flushed is not None)
        if flushed:
            flushed.set()
        self._drop_idle_learners()
        is_wanted = self._flushed or self._has_newcomer
        return 0.0 if is_wanted else max(0.0, self._synced_at + _ROUND_SECONDS - monotonic())

    def _release_waiters(self) -> None:
        for learner in self._all():
            learner.fit = None
            learner.loaded.set()
            learner.settled.set()
        if self._flushed:
            self._flushed.set()
        self._flushed = None

    def _drop_idle_learners(self) -> None:
        if len(self._learners) > _MAX_LEARNERS:
            for learner in sorted(self._all(), key=attrgetter("used_at"))[: -_MAX_LEARNERS // 2]:
                if learner.settled.is_set and not learner.in_flight:
                    learner.fit = None
                    del self._learners[learner.scope]

    def _sync_due(self, *, is_flush: bool = False) -> list[tuple[Learner, State | None]]:
        """Bring new learners up to date, and once a second all those in use.

        Returns:
            Those that may be refitted.
        """
        self._has_newcomer = False
        if is_round := is_flush or monotonic() >= self._synced_at + _ROUND_SECONDS:
            self._synced_at = monotonic()
        due = [
            one
            for one in self._all()
            if not one.settled.is_set or is_flush or (is_round and (one.is_active or one.fit))
        ]
        states, found = self._read_states(due), []
        # Idle learners too, since a correction must hold from the very next call.
        self._read_taught(self._all() if is_round else due, at_once=is_flush)
        for learner in due:
            if states is not None:
                with self._guarded(learner):
                    state = self._loader.serve(learner, states.get(learner.scope.id))
                    if learner.may_write:
                        self._announce_slow_calls(learner)
                        found.append((learner, state))
            learner.loaded.set()
            learner.settled.set()
        return found

    def _read_states(self, due: Sequence[Learner]) -> dict[str, State] | None:
        """None while the store is away, and the last fits go on answering."""
        if due and not self.is_leaving:
            with self._guarded(due[0]):
                if not (any(one.is_active for one in due) or self.connection.store_exists()):
                    return {}
                scopes = [one.scope for one in due]
                return self.connection.run(lambda sql: learners.read_many(sql, scopes))
        return None

    def _read_taught(self, among: Sequence[Learner], *, at_once: bool) -> None:
        latest = {one.scope.decision: one for one in among if one.taught}
        for decision, learner in latest.items():
            with self._guarded(learner):
                if learner.taught and not self.is_leaving and self.connection.store_exists():
                    schema = learner.subject.value_schema
                    learner.taught.refresh(self.connection, decision, schema, at_once=at_once)

    def _give_way(self) -> bool:
        """As `_go_on`, but a fit that nobody waits for first rests if calls need the processor."""
        now, others = monotonic(), time.process_time() - time.thread_time()
        if (passed := now - self._load_at[0]) >= _LOAD_SECONDS:
            is_busy = others - self._load_at[1] > _BUSY_SHARE * passed
            self._load_at = now, others
            if is_busy and not self._flushed:
                self._wakeup.sleep(min(_ROUND_SECONDS, _REST * passed))
                self._load_at = monotonic(), time.process_time() - time.thread_time()
        return self._go_on()

    def _go_on(self) -> bool:
        """Between a long fit's steps, the other learners must still load, and forget."""
        if self._has_newcomer or monotonic() >= self._synced_at + _ROUND_SECONDS:
            self._sync_due()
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

    def _tend(self, learner: Learner, state: State | None, peers: int, *, is_flush: bool) -> None:
        """Stop a learner that has drifted, and refit one that is due."""
        if not state or (monotonic() < learner.retry_at and not learner.fit):
            return
        if learner.subject.problem:
            raise Problem(learner.subject.problem)
        with _cooling(learner, peers):
            if (refit := Refit(self.connection, learner)).stop_if_drifted(state):
                state = self._loader.serve_latest(learner) or state
            settled_at = self._evidence_until(learner, state, is_flush=is_flush)
            is_due = monotonic() >= learner.retry_at and refit.is_due(state, settled_at)
        if is_due and not is_flush and self._can_wait_for_a_lull(learner, state):
            return
        while state and is_due and self._go_on() and (is_flush or cooldown_elapsed(state)):
            if state.leased_until > time.time():  # A flush waits for the other process's fit.
                self._wakeup.sleep(_LEASE_POLL_SECONDS)
            elif refit.run(
                state,
                settled_at,
                self._loader.encoder(learner),
                self._go_on if is_flush else self._give_way,
            ):
                self._loader.serve_latest(learner)
                return
            state = self._loader.serve_latest(learner)
            is_due = state is not None and refit.is_due(state, settled_at)

    def _can_wait_for_a_lull(self, learner: Learner, state: State) -> bool:
        """In a burst, a refit would hold up many calls, and the fit that there is still works."""
        is_recent = time.time() - (state.fitted.fitted_at or 0) < _MAX_LULL_WAIT_SECONDS
        return is_recent and state.fitted.threshold is not None and len(learner.in_flight) >= _BURST

    def _announce_slow_calls(self, learner: Learner) -> None:
        if (oldest := learner.settled_at()) < time.time() - _SLOW_SECONDS:
            self.connection.run(
                lambda sql: learners.hold_evidence(sql, learner.scope, self._id, oldest)
            )

    def _evidence_until(self, learner: Learner, state: State, *, is_flush: bool) -> float:
        """Stop at the oldest call in flight, in any process: it may be a slow disagreement."""
        if is_flush:
            own = self._flushed_until.get(learner, 0.0)
        else:
            own = min(learner.settled_at(), time.time() - _NEWS_SECONDS)
        is_held = state.held_by != self._id and state.held_until > time.time()
        return min(own, state.held_from if is_held else math.inf)


@contextlib.contextmanager
def _cooling(learner: Learner, peers: int) -> Iterator[None]:
    started = monotonic()
    yield
    learner.cooldown_until = started + _COOLDOWN_AFTER_A_CHECK * peers * (monotonic() - started)

"""Decides from the log when a learner must stop or be refitted, and refits it under a lease."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from time import monotonic
from typing import TypeVar

from eitherway._base import settings
from eitherway._base.notices import log
from eitherway._learning import limits, logged_answers, saved, training_data
from eitherway._learning.classifier import Classifier
from eitherway._learning.encoder import Encoder
from eitherway._learning.fit import fit
from eitherway._learning.learner import FITTING, Learner
from eitherway._learning.logged_answers import Answer
from eitherway._learning.ridge import Track
from eitherway._statistics.standing import Standing, update_standing
from eitherway._store import learners
from eitherway._store.counts import DAY
from eitherway._store.db.connection import Connection
from eitherway._store.db.errors import StoreError
from eitherway._store.db.sql import Sql
from eitherway._store.learners import Fitted, State
from eitherway._store.record import time_of

T = TypeVar("T")

MAX_EXAMPLES = 6000
_MAX_ANSWERS = 5 * MAX_EXAMPLES  # With repeats.
_MAX_CHECKS = 500
_MIN_NEW_ANSWERS, _GROWTH = 50, 0.1
# A cooldown of so many times as long as the work bounds the CPU that learning takes.
_COOLDOWN_AFTER_A_FIT, _COOLDOWN_AFTER_A_CHECK = 4, 20
_RENEW_LEASE_SECONDS = 1.0
# Pruning deletes a fit that holds an old record, so fits are replaced before it comes to that.
_MAX_AGE_READ, _MAX_AGE_KEPT = 0.9, 0.95  # As shares of the log's retention.
_AUTOCORRELATED = (
    "Like answers come in runs, so past calls say little of the next ones. It goes on learning, "
    "and skips once calls come mixed. Shuffle a file before you run it."
)


class _Interrupted(Exception):
    """The process is ending, or the lease is lost."""


class Refit:
    """One look at whether a learner is still sound, and the fit that may follow."""

    def __init__(self, connection: Connection, learner: Learner) -> None:
        self._connection, self._learner, self._scope = connection, learner, learner.scope
        self._other_models: set[str] = set()

    def stop_if_drifted(self, state: State) -> bool:
        """Run a rule's drift detector over the learner's latest audits, or its labelled answers."""
        if state.fitted.threshold is None:
            return False
        decision, teacher, codec = self._scope.decision, self._scope.teacher, self._learner.codec
        checks = self._check(
            lambda sql: logged_answers.checks(
                sql, decision, teacher, codec, state.since, _MAX_CHECKS
            )
        )
        standing = Standing(skips=True)
        for check in filter(self._is_in_scope, training_data.without_outages(reversed(checks))):
            agrees = check.value == check.rule_value
            standing, run = update_standing(standing, agrees, state.max_disagreement)
            if run:
                since = time_of(check.id) + 1e-6
                if self._connection.run(
                    partial(learners.restart_evidence, state=state, since=since)
                ):
                    log(
                        f"The learner of {decision!r} differed from the {teacher} on "
                        f"{run.differed} of its last {run.compared} checks. It has stopped, and "
                        "answers again on fresh evidence."
                    )
                return True
        return False

    def has_answers(self) -> bool:
        return self._count_new(0, 0, time.time()) >= _MIN_NEW_ANSWERS

    def is_due(self, state: State, settled_at: float) -> bool:
        fitted = state.fitted
        if fitted.fitted_at and (fitted.oldest_at or 0) < _retained_since(_MAX_AGE_KEPT):
            return True
        new = self._count_new(state.since, fitted.seen_until, settled_at)
        return new >= max(_MIN_NEW_ANSWERS, fitted.evidence * _GROWTH)

    def run(
        self, state: State, settled_at: float, encoder: Encoder | None, go_on: Callable[[], bool]
    ) -> bool:
        """Fit, and return whether the fit was saved. If not, the stored state changed under it.

        Args:
            go_on: Called about once a second. False abandons the fit.
        """
        since, run = _retained_since(_MAX_AGE_READ), self._connection.run
        if not (leased := run(lambda sql: learners.take_lease(sql, state, since))):
            return False
        renew_at = 0.0

        def track(steps: Iterable[T], /, **_: object) -> Iterator[T]:
            nonlocal renew_at
            for step in steps:
                FITTING.release()  # Between two steps, a `fork` has its turn.
                try:
                    is_time = monotonic() >= renew_at
                    if not go_on() or (
                        is_time and not run(partial(learners.renew_lease, leased=leased))
                    ):
                        raise _Interrupted
                    renew_at = monotonic() + _RENEW_LEASE_SECONDS if is_time else renew_at
                finally:
                    FITTING.acquire()
                yield step

        try:
            with FITTING:
                fitted, data = self._fit(leased, since, settled_at, encoder, track)
            return run(lambda sql: learners.save_fit(sql, leased, fitted, data))
        except _Interrupted:
            return False
        finally:
            with contextlib.suppress(StoreError):  # The lease then lapses.
                run(lambda sql: learners.end_lease(sql, leased))

    def _fit(
        self, leased: State, since: float, settled_at: float, encoder: Encoder | None, track: Track
    ) -> tuple[Fitted, bytes]:
        scope, codec, started = self._scope, self._learner.codec, time.time()
        settled_at = started if scope.teacher == "labels" else settled_at
        if scope.teacher == "model":
            states = self._connection.run(lambda sql: learners.of_decision(sql, scope.decision))
            self._other_models = {state.model for state in states} - {scope.model, ""}
        answers = logged_answers.answers(
            self._connection, scope.decision, scope.teacher, codec, since
        )
        selection = training_data.Selection(self._is_in_scope, leased.since, settled_at)
        read = track(islice(answers, _MAX_ANSWERS), total=_MAX_ANSWERS, description="Reading")
        examples = training_data.build(read, selection, MAX_EXAMPLES)
        previous = self._learner.fit and self._learner.fit.classifier
        assert isinstance(previous, Classifier | None)
        found = fit(examples, codec.closed_choices or [], encoder, track, previous)
        safe = limits.lowest_threshold(found.prequential, found.held_out, scope.max_disagreement)
        problem = _AUTOCORRELATED if limits.is_autocorrelated(found.held_out) else None
        threshold, share = safe if safe and not problem else (None, 0)
        fitted = Fitted(
            fitted_at=time.time(),
            fit_seconds=time.time() - started,
            oldest_at=time_of(examples[0].id) - 1e-3 if examples else started,
            seen_until=settled_at,
            examples=len(examples),
            evidence=len(found.held_out),
            threshold=threshold,
            expected_share=share,
            problem=problem,
        )
        return fitted, saved.to_bytes(found.classifier, threshold, scope._asdict())

    def _is_in_scope(self, answer: Answer) -> bool:
        model = self._learner.model
        is_ours = answer.model == model if model else answer.model not in self._other_models
        return is_ours and answer.question == self._scope.question

    def _count_new(self, since: float, seen_until: float, settled_at: float) -> int:
        decision, question, model = self._scope.decision, self._scope.question, self._learner.model
        since = max(since, _retained_since(_MAX_AGE_READ))
        if self._scope.teacher == "labels":
            return self._check(
                lambda sql: logged_answers.count_labelled(sql, decision, since, seen_until)
            )
        period = max(since, seen_until), settled_at
        return self._check(
            lambda sql: logged_answers.count_answered(sql, decision, question, model, *period)
        )

    def _check(self, query: Callable[[Sql], T]) -> T:
        started, found = monotonic(), self._connection.run(query)
        until = started + _COOLDOWN_AFTER_A_CHECK * (monotonic() - started)
        self._learner.cooldown_until = max(self._learner.cooldown_until, until)
        return found


def cooldown_elapsed(state: State) -> bool:
    """Whether no process is fitting, and enough time has passed since the last fit."""
    cooled_at = (state.fitted.fitted_at or 0) + _COOLDOWN_AFTER_A_FIT * state.fitted.fit_seconds
    return time.time() > max(cooled_at, state.leased_until)


def _retained_since(share: float) -> float:
    return max(0.0, time.time() - share * settings.current().retention_days * DAY)

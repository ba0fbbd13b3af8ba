"""Decides from the log when a learner must stop or be refitted, and refits it under a lease."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from time import monotonic
from typing import TypeVar

from eitherway._base import settings
from eitherway._base.notices import log
from eitherway._learning import examples, limits, logged_answers, saved
from eitherway._learning import fit as fitting
from eitherway._learning.classifier import Classifier
from eitherway._learning.encoder import Encoder
from eitherway._learning.examples import Example
from eitherway._learning.learners import FITTING
from eitherway._learning.logged_answers import Answer
from eitherway._statistics.standing import Standing, after
from eitherway._store import learners
from eitherway._store.counts import DAY
from eitherway._store.db.connection import Connection
from eitherway._store.db.errors import StoreError
from eitherway._store.db.sql import Sql
from eitherway._store.learners import Fitted, Scope, State
from eitherway._store.record import from_text, time_of

T = TypeVar("T")

MAX_EXAMPLES = 6000
_MAX_ANSWERS = 5 * MAX_EXAMPLES  # With repeats.
_MAX_CHECKS = 500
_MIN_NEW_ANSWERS, _GROWTH = 50, 0.1
# A rest of so many times as long as the work bounds the CPU that learning takes.
_REST_AFTER_A_FIT, _REST_AFTER_A_CHECK = 4, 20
_RENEW_LEASE_SECONDS = 1.0
# Pruning deletes a fit that holds an old record, so fits are replaced before it comes to that.
_MAX_AGE_READ, _MAX_AGE_KEPT = 0.9, 0.95  # As shares of the log's retention.
_CLUMPED = (
    "Like answers come in runs, so past calls say little of the next ones. It goes on learning, "
    "and skips once calls come mixed. Shuffle a file before you run it."
)


class _Interrupted(Exception):
    """The process is ending, or the lease is lost."""


class Trainer:
    def __init__(
        self,
        connection: Connection,
        scope: Scope,
        declared: Sequence[str],
        model: str | None,
        should_stop: Callable[[], bool],
    ) -> None:
        self._connection, self._scope, self._declared = connection, scope, declared
        self._model, self._should_stop = model, should_stop
        self._other_models: set[str] = set()
        self._rest_until = self._renew_at = 0.0

    @property
    def is_rested(self) -> bool:
        return monotonic() >= self._rest_until

    def stop_if_drifted(self, state: State) -> bool:
        """Run a rule's drift detector over the learner's latest audits, or its labelled answers."""
        if state.fitted.threshold is None:
            return False
        decision, teacher = self._scope.decision, self._scope.teacher
        checks = self._check(
            lambda sql: logged_answers.checks(sql, decision, teacher, state.since, _MAX_CHECKS)
        )
        standing = Standing(skips=True)
        for check in filter(self._is_in_scope, examples.without_outages(reversed(checks))):
            standing, run = after(standing, check.value == check.rule_value, state.max_disagreement)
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

    def may_refit(self, state: State) -> bool:
        """Whether no process is fitting, and the rest after the last fit is over."""
        rested_at = (state.fitted.fitted_at or 0) + _REST_AFTER_A_FIT * state.fitted.fit_seconds
        return time.time() > max(rested_at, state.leased_until)

    def refit(
        self, state: State, settled_at: float, encoder: Encoder | None, previous: Classifier | None
    ) -> bool:
        """Return whether a fit was saved. If not, the stored state has changed under it."""
        since = _retained_since(_MAX_AGE_READ)
        if not (leased := self._connection.run(lambda sql: learners.take_lease(sql, state, since))):
            return False
        try:
            fitted, data = self._fit(leased, since, settled_at, encoder, previous)
            return self._connection.run(lambda sql: learners.save_fit(sql, leased, fitted, data))
        except _Interrupted:
            return False
        finally:
            with contextlib.suppress(StoreError):  # It then lapses.
                self._connection.run(lambda sql: learners.end_lease(sql, leased))

    def _fit(
        self,
        leased: State,
        since: float,
        settled_at: float,
        encoder: Encoder | None,
        previous: Classifier | None,
    ) -> tuple[Fitted, bytes]:
        scope, started = self._scope, time.time()
        settled_at = started if scope.teacher == "labels" else settled_at

        def example_of(answer: Answer) -> Example | None:
            self._keep_lease(leased)
            called_at = time_of(answer.id)
            is_current = called_at >= leased.since
            if is_current and not self._is_in_scope(answer):  # Such as a stray call.
                return None
            reaches_the_learner = answer.trust == "unsure" and answer.reason != "earned"
            is_evidence = is_current and reaches_the_learner and called_at < settled_at
            text, chance = examples.text_of(from_text(answer.input)), answer.chance
            return Example(
                answer.id, text, [answer.value], chance if is_evidence else 0, is_current
            )

        def track(steps: Iterable[T], /, **_: object) -> Iterator[T]:
            for step in steps:
                FITTING.release()  # Between two steps, a `fork` or another learner has its turn.
                try:
                    self._keep_lease(leased)
                finally:
                    FITTING.acquire()
                yield step

        if scope.teacher == "model":
            states = self._connection.run(lambda sql: learners.of_decision(sql, scope.decision))
            self._other_models = {state.model for state in states} - {scope.model, ""}
        answers = logged_answers.answers(self._connection, scope.decision, scope.teacher, since)
        found = examples.collect(islice(answers, _MAX_ANSWERS), example_of, MAX_EXAMPLES)
        with FITTING:
            fit = fitting.fit(found, self._declared, encoder, track, previous)
            safe = limits.lowest_threshold(fit.prequential, fit.held_out, scope.max_disagreement)
            problem = _CLUMPED if limits.is_clumped(fit.held_out) else None
            threshold, share = safe if safe and not problem else (None, 0)
            data = saved.to_bytes(fit.classifier, threshold, scope._asdict())
        fitted = Fitted(
            fitted_at=time.time(),
            fit_seconds=time.time() - started,
            oldest_at=time_of(found[0].id) - 1e-3 if found else started,
            seen_until=settled_at,
            examples=len(found),
            evidence=len(fit.held_out),
            threshold=threshold,
            expected_share=share,
            problem=problem,
        )
        return fitted, data

    def _is_in_scope(self, answer: Answer) -> bool:
        is_ours = (
            answer.model == self._model if self._model else answer.model not in self._other_models
        )
        return is_ours and answer.question == self._scope.question

    def _count_new(self, since: float, seen_until: float, settled_at: float) -> int:
        decision, question = self._scope.decision, self._scope.question
        since = max(since, _retained_since(_MAX_AGE_READ))
        if self._scope.teacher == "labels":
            return self._check(
                lambda sql: logged_answers.count_labelled(sql, decision, since, seen_until)
            )
        period = max(since, seen_until), settled_at
        return self._check(
            lambda sql: logged_answers.count_answered(sql, decision, question, self._model, *period)
        )

    def _keep_lease(self, leased: State) -> None:
        if self._should_stop():
            raise _Interrupted
        if monotonic() >= self._renew_at:
            self._renew_at = monotonic() + _RENEW_LEASE_SECONDS
            if not self._connection.run(lambda sql: learners.renew_lease(sql, leased)):
                raise _Interrupted

    def _check(self, query: Callable[[Sql], T]) -> T:
        started = monotonic()
        found = self._connection.run(query)
        rest = _REST_AFTER_A_CHECK * (monotonic() - started)
        self._rest_until = max(self._rest_until, started + rest)
        return found


def _retained_since(share: float) -> float:
    return max(0.0, time.time() - share * settings.current().retention_days * DAY)

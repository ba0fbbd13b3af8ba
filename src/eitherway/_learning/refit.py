"""Decides from the log when a learner must stop or be refitted, and refits it under a lease."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice
from time import monotonic
from typing import TypeVar

from eitherway._base.answer_codec import codec_of
from eitherway._base.notices import log
from eitherway._learning import logged_answers, training_data
from eitherway._learning.fields import split
from eitherway._learning.fit import fit
from eitherway._learning.formats import saved
from eitherway._learning.learner import FITTING, Learner
from eitherway._learning.likeness.encoder import Encoder
from eitherway._learning.logged_answers import Answer, Source
from eitherway._learning.ridge import Track
from eitherway._learning.thresholds import is_autocorrelated
from eitherway._statistics.standing import Standing, update_standing
from eitherway._store import feedback, imports, learners, retention
from eitherway._store.counts import DAY
from eitherway._store.db.connection import Connection
from eitherway._store.db.errors import StoreError
from eitherway._store.learners import AnswerState, Fitted, State
from eitherway._store.record import time_of

T = TypeVar("T")

MAX_EXAMPLES, MAX_LABELS = 6000, 6000
_MAX_ANSWERS = 5 * MAX_EXAMPLES  # With repeats.
_MAX_CHECKS = 500
MIN_NEW_ANSWERS, _GROWTH = 50, 0.1
_MIN_ANSWERS_TO_START, _MIN_TO_CORRECT = 5, 10
_COOLDOWN_AFTER_A_FIT = 4  # Times as long as it took, which bounds the CPU that fits take.
_MAX_COOLDOWN_SECONDS = 60.0  # A first fit encodes every text, and later ones are far quicker.
_MAX_CLOCK_SKEW = 600.0
_RENEW_LEASE_SECONDS = 1.0
# Pruning deletes a fit that holds an old record, so fits are replaced before it comes to that.
_MAX_AGE_READ, _MAX_AGE_KEPT = 0.9, 0.95  # As shares of the log's retention.
_AUTOCORRELATED = (
    "Like answers come in runs, so past calls say little of the next ones. It goes on learning, "
    "and skips once calls come mixed. `eitherway run` shuffles a file for it."
)


class _Interrupted(Exception):
    """The process is ending, or the lease is lost."""


class Refit:
    """One look at whether a learner is still sound, and the fit that may follow."""

    def __init__(self, connection: Connection, learner: Learner) -> None:
        self._connection, self._learner, self._scope = connection, learner, learner.scope
        self._other_models: set[str] = set()

    def start(self) -> State | None:
        """Store the learner. A partition or a list that is used only once or twice gets none."""
        scope, learner = self._scope, self._learner
        is_sole = learner.is_active and not (scope.partition_key or learner.choices)
        if not is_sole and self._count_new(0, 0, time.time()) < _MIN_ANSWERS_TO_START:
            return None
        return self._connection.run(lambda sql: learners.create(sql, scope, learner.started_at))

    def stop_if_drifted(self, state: State) -> bool:
        """Run a rule's drift detector over the learner's latest audits, or its labelled answers."""
        if state.fitted.threshold is None:
            return False
        subject, fields = self._learner.subject, self._learner.fields
        decision = self._scope.decision
        source = self._source(subject.value_schema)
        checks = self._connection.run(
            lambda sql: logged_answers.checks(sql, source, state.since, _MAX_CHECKS)
        )
        standing = Standing(skips=True)
        for check in filter(self._is_in_scope, training_data.without_outages(reversed(checks))):
            agrees = check.value == check.rule_value or (  # Or they list a set in another order.
                not subject.learns_fills
                and split(fields, check.value) == split(fields, check.rule_value)
            )
            agrees = bool(check.agrees) if check.correction else agrees
            standing, run = update_standing(standing, agrees, state.max_disagreement)
            if run:
                since = time_of(check.id) + 1e-6
                if self._connection.run(
                    partial(learners.restart_evidence, state=state, since=since)
                ):
                    log(
                        f"The learner of {decision!r} differed from its teacher on "
                        f"{run.differed} of its last {run.compared} checks. It has stopped, and "
                        "answers again on fresh evidence."
                    )
                return True
        return False

    def is_due(self, state: State, settled_at: float) -> bool:
        fitted = state.fitted
        if fitted.fitted_at and (fitted.oldest_at or 0) < self._retained_since(_MAX_AGE_KEPT):
            return True
        if fitted.seen_until > time.time() + _MAX_CLOCK_SKEW:  # Or no answer would seem new.
            return True
        new = self._count_new(state.since, fitted.seen_until, settled_at)
        has_enough = fitted.fitted_at or new >= _MIN_TO_CORRECT or self._has_imports()
        if has_enough and self._taught() != (fitted.taught or ""):
            return True
        return new >= max(MIN_NEW_ANSWERS, fitted.evidence * _GROWTH)

    def run(
        self, state: State, settled_at: float, encoder: Encoder | None, go_on: Callable[[], bool]
    ) -> bool:
        """Fit, and return whether the fit was saved. If not, the stored state changed under it.

        Args:
            go_on: Called about once a second. False abandons the fit.
        """
        since, run = self._retained_since(_MAX_AGE_READ), self._connection.run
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
                found = self._fit(leased, since, settled_at, encoder, track)
            return run(lambda sql: learners.save_fit(sql, leased, *found))
        except _Interrupted:
            return False
        finally:
            with contextlib.suppress(StoreError):  # The lease then lapses.
                run(lambda sql: learners.end_lease(sql, leased))

    def _fit(
        self, leased: State, since: float, settled_at: float, encoder: Encoder | None, track: Track
    ) -> tuple[Fitted, bytes, list[AnswerState]]:
        learner, scope, started = self._learner, self._scope, time.time()
        settled_at = started if scope.teacher == "labels" else settled_at
        taught, worked = self._taught(), time.thread_time()
        if scope.teacher != "labels":
            peers = self._connection.run(lambda sql: learners.of_partition(sql, scope))
            self._other_models = {state.model for state in peers} - {scope.model, ""}
        source = self._source(learner.subject.schema)._replace(
            reads_fills=learner.subject.learns_fills
        )
        answers = chain(
            islice(logged_answers.answers(self._connection, source, since), _MAX_ANSWERS),
            islice(logged_answers.imported(self._connection, source), _MAX_ANSWERS),
        )
        selection = training_data.Selection(self._is_in_scope, leased.since, settled_at)
        read = track(answers, total=None, description="Reading")
        examples = training_data.build(read, selection, MAX_EXAMPLES)
        oldest_at = next((time_of(e.id) - 1e-3 for e in examples if not e.is_imported), started)
        if learner.taught and taught:
            labelled = logged_answers.labels(self._connection, source, MAX_LABELS)
            examples = training_data.with_labels(examples, labelled)
        previous = learner.fit.classifier if learner.fit else None
        found = fit(examples, learner.fields, learner.subject.limits, encoder, track, previous)
        in_runs = is_autocorrelated([one.answer for one in examples if one.chance])
        thresholds, calls = None if in_runs else found.classifier.thresholds, found.evidence.calls
        fitted = Fitted(
            fitted_at=time.time(),
            fit_seconds=time.thread_time() - worked,
            oldest_at=oldest_at,
            seen_until=settled_at,
            examples=len(examples),
            evidence=len(calls),
            threshold=1 - thresholds.max_risk if thresholds else None,
            expected_share=float(calls @ found.is_sure / calls.sum()) if thresholds else 0,
            problem=_AUTOCORRELATED if in_runs else None,
            taught=taught,
        )
        return fitted, saved.to_bytes(found.classifier, encoder, scope._asdict()), found.answers

    def _taught(self) -> str:
        """A version of all that it learns from beside the log: people's answers, and imports."""
        taught, scope = self._learner.taught, self._scope
        imported = self._connection.run(lambda sql: imports.version(sql, scope.decision))
        return (taught.version(scope.partition_key) if taught else "") + imported

    def _has_imports(self) -> bool:
        source = self._source(self._learner.subject.schema)
        return any(logged_answers.imported(self._connection, source))

    def _source(self, schema: str) -> Source:
        scope = self._scope
        return Source(scope.decision, scope.teacher, codec_of(schema), scope.partition_key)

    def _is_in_scope(self, answer: Answer) -> bool:
        model, scope = self._learner.model, self._scope
        is_ours = answer.model == model if model else answer.model not in self._other_models
        # A record has no setting if it is from before `learn=`.
        setting = scope.server if answer.setting is None else answer.setting
        return is_ours and answer.question == scope.question and setting == scope.setting

    def _count_new(self, since: float, seen_until: float, settled_at: float) -> int:
        scope, model, run = self._scope, self._learner.model, self._connection.run
        since = max(since, self._retained_since(_MAX_AGE_READ))
        if scope.teacher == "labels":
            of_scope = scope.decision, scope.partition_key
            return run(lambda sql: feedback.count(sql, *of_scope, since, seen_until))
        period = max(since, seen_until), settled_at
        return run(lambda sql: logged_answers.count_answered(sql, scope, model, *period))

    def _retained_since(self, share: float) -> float:
        now, days = self._retention
        return max(0.0, now - share * days * DAY)

    @cached_property
    def _retention(self) -> retention.Retention:
        return self._connection.run(retention.current)


def cooldown_elapsed(state: State) -> bool:
    """Whether no process is fitting, and enough time has passed since the last fit."""
    now, fitted = time.time(), state.fitted
    waited = abs(now - (fitted.fitted_at or 0))  # Another host's clock may be ahead.
    # A fit of imports alone is slow, and can skip nothing until the next one.
    longest = _MAX_COOLDOWN_SECONDS if fitted.evidence else _MAX_COOLDOWN_SECONDS / 6
    cooldown = min(_COOLDOWN_AFTER_A_FIT * fitted.fit_seconds, longest)
    return now > state.leased_until and waited > cooldown

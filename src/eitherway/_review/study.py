"""Fits the log as `learn="both"` would, to see which labels would teach most, and what they have.

It needs only the store, so it works in the console, and for a decision that does not learn.
"""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from eitherway._base import settings
from eitherway._base.problem import Problem
from eitherway._learning import training_data
from eitherway._learning.answers import Answers
from eitherway._learning.classifier import Classifier
from eitherway._learning.corrections.corrector import NOISE, TRUSTS
from eitherway._learning.corrections.lesson import Lesson, leads
from eitherway._learning.features import PARTITION, Features
from eitherway._learning.fields import Limits, fields_of
from eitherway._learning.formats import saved
from eitherway._learning.likeness import encoder
from eitherway._learning.likeness.columns import Category
from eitherway._learning.likeness.encoder import Encoder
from eitherway._learning.likeness.kernel import Column
from eitherway._learning.likeness.ngrams import Array
from eitherway._learning.logged_answers import Answer
from eitherway._learning.regression import columns_of, regress, targets_of
from eitherway._learning.ridge import untracked
from eitherway._review.calls import Logged
from eitherway._store import learners
from eitherway._store.db.connection import Connection

_MAX_CALLS, _MIN_CALLS = 3000, 20
_SUGGESTIONS = 5
_DAMPING = 3  # How strongly a pick keeps calls like it out of the same batch.


class Study:
    def __init__(self, connection: Connection, logged: Logged, also: Sequence[Answer] = ()) -> None:
        """Raises `Problem` or `TypeError` if there is nothing that could be learned.

        Args:
            also: Calls to include, however old.
        """
        calls = {call.id: call for call in (*also, *logged.calls[:_MAX_CALLS])}
        examples = training_data.with_labels(training_data.of_calls(calls.values()), logged.labels)
        if len(examples) < _MIN_CALLS:
            raise Problem("There are too few calls.")
        fields, self._examples = fields_of(logged.codec), examples
        labels = [example.label.answer for example in examples if example.label]
        answers = Answers.of(fields, Limits(0), [example.answer for example in examples], labels)
        embedder = _encoder(settings.current().encoder)
        known = _stored_columns(connection, logged.decision, embedder)
        columns = columns_of([example.features for example in examples], embedder, untracked, known)
        if len({example.partition for example in examples}) > 1:
            apart = [Features({PARTITION: example.partition or ""}, {}) for example in examples]
            columns.append(Category.fit(PARTITION, apart))
        scores = regress(columns, answers, *targets_of(examples, answers), untracked).scores
        self._answers, self._lesson = answers, Lesson(examples, answers, columns, scores, untracked)
        self._rows = {example.id: row for row, example in enumerate(examples)}

    def suggestions(self, record_id: str) -> list[str]:
        if (row := self._rows.get(record_id)) is None:
            return []
        return [self._answers.wholes[i] for i in np.argsort(-self._totals[row])[:_SUGGESTIONS]]

    def held_out(self) -> dict[str, tuple[bool, bool]]:
        """By label, whether the model was right, and whether it is once the others correct it."""
        lesson, found = self._lesson, {}
        for row, corrected in zip(lesson.rows, lesson.held_out(), strict=True):
            if label := self._examples[row].label:
                right = self._answers.places(label.answer)
                found[label.id] = [*lesson.given[row]] == right, [*corrected] == right
        return found

    def best_first(self, candidates: Iterable[str]) -> Iterator[str]:
        """Yield the calls whose labels would most lower the variance of the doubtful ones."""
        rows = np.array([self._rows[one] for one in candidates if one in self._rows], int)
        covariance = self._posterior(rows)
        doubt = np.exp(-leads(self._totals[rows]))
        doubt[[self._examples[row].answers == [None] for row in rows]] = 1  # Nobody had an answer.
        variances = np.diag(covariance).copy()
        gains = doubt * (np.square(covariance) @ doubt) / (variances + NOISE)
        taught = np.zeros((0, len(rows)), np.float32)
        for _ in rows:
            yield self._examples[rows[best := int(gains.argmax())]].id
            left = covariance[best] - taught[:, best] @ taught
            taught = np.vstack([taught, left / np.sqrt(max(0.0, left[best]) + NOISE)])
            gains *= np.clip(1 - np.square(taught[-1]) / variances.clip(1e-6), 0.01, 1) ** _DAMPING
            gains[best] = -np.inf

    @cached_property
    def _totals(self) -> Array:
        return self._lesson.totals()

    def _posterior(self, rows: Array) -> Array:
        """The covariance of some calls' right answers, given the labels."""
        lesson, labelled = self._lesson, self._lesson.rows[-_MAX_CALLS:]
        corrector = replace(lesson.corrector, trust=TRUSTS[-1])

        def between(some: Array, others: Array) -> Array:
            likeness = lesson.likeness(some, others)
            return corrector.covariance(likeness, lesson.given[some], lesson.given[others])

        gram = between(labelled, labelled) + NOISE * np.eye(len(labelled), dtype=np.float32)
        known = np.linalg.inv(np.linalg.cholesky(gram)) @ between(labelled, rows)
        return np.asarray(between(rows, rows) - known.T @ known)


@lru_cache(1)
def _encoder(name: str) -> Encoder | None:
    """Kept, with the vectors that it remembers, from one batch to the next."""
    return encoder.load(name, beside=Path(), threads=1)


def _stored_columns(
    connection: Connection, decision: str, embedder: Encoder | None
) -> Sequence[Column]:
    """Those of the decision's latest fit, which spare the encoding of its texts."""
    states = connection.run(lambda sql: learners.of_decision(sql, decision))
    if not (
        embedder and states and (data := connection.run(lambda s: learners.read_fit(s, states[0])))
    ):
        return ()
    try:
        found = saved.load(io.BytesIO(data), "its fit", lambda *_: embedder)
    except Problem:
        return ()
    return (
        found.classifier.columns
        if found.encoder and isinstance(found.classifier, Classifier)
        else ()
    )

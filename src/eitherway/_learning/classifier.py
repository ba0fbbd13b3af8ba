"""Guesses a call's answer from its likeness to the examples, and says whether it is sure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eitherway._learning import calibration
from eitherway._learning.answers import Answers
from eitherway._learning.corrections.corrector import Corrector
from eitherway._learning.features import Features
from eitherway._learning.likeness.columns import Number
from eitherway._learning.likeness.encoder import Encoder
from eitherway._learning.likeness.kernel import Column, sharpened
from eitherway._learning.likeness.ngrams import Array
from eitherway._learning.likeness.text import Reading, Text
from eitherway._learning.regression import Head
from eitherway._learning.thresholds import Thresholds

_SKIM_MARGIN = 0.4  # The share of each threshold that a skimmed text must keep within.
_NEAR_COPY = 0.45  # A gap, in mean distances between the examples.
_TELLING_PEAK = 0.5
_MAX_LABELS_SHOWN = 5


class Prediction(NamedTuple):
    answer: str
    """As JSON."""
    score: float
    """The estimated chance that the teacher would give this answer."""
    is_sure: bool
    is_familiar: bool = True


class Correction(NamedTuple):
    answer: str
    labels: list[str]
    """The records whose labels it rests on, weightiest first."""


@dataclass(frozen=True)
class Classifier:
    answers: Answers
    columns: Sequence[Column]
    max_gaps: Array
    """For each column, how strange a text may be."""
    targets: Array
    """A row for each example, with its weight on each choice."""
    heads: Sequence[Head]
    tuned_on: int
    """The number of examples when the kernels were last tuned."""
    calibration: Array
    """For each field, the signals' weights and the share of noise."""
    thresholds: Thresholds | None
    corrector: Corrector | None

    def predict(self, call: Features, encoder: Encoder | None) -> Prediction:
        texts = self._texts.items()
        skimmed = {index: found for index, text in texts if (found := text.skim(call, encoder))}
        may_be_easy = skimmed and len(skimmed) == len(texts)
        if may_be_easy and (easy := self._predict(call, skimmed, _SKIM_MARGIN)).is_sure:
            return easy
        return self._predict(call, {index: text.read(call, encoder) for index, text in texts}, 1.0)

    def correct(self, call: Features, answer: str, encoder: Encoder | None) -> Correction | None:
        """Return what people's labels put in the place of the model's answer, if anything."""
        if not (corrector := self.corrector):
            return None
        readings = {index: text.read(call, encoder) for index, text in self._texts.items()}
        distances, given = self._distances(call, readings), np.array([self.answers.places(answer)])

        def among(labels: Array) -> Array:
            rows = corrector.rows[labels[0]]
            return corrector.kernel.of(lambda index: self.columns[index].between(rows, rows))[None]

        likeness = corrector.kernel.of(lambda index: distances[index][corrector.rows])
        near, (scores, _) = (
            corrector.influence(likeness[None], given, among),
            self._scores(distances),
        )
        (best,), _, (support,) = corrector.judge(self.answers, near, given, scores[None])
        if best < 0:
            return None
        ids = [corrector.ids[near.labels[0, i]] for i in np.argsort(-support) if support[i] > 0]
        labels = [*filter(None, ids)][:_MAX_LABELS_SHOWN]
        return Correction(self.answers.wholes[best], labels) if labels else None

    def _distances(self, call: Features, readings: dict[int, Reading]) -> list[Array]:
        return [
            readings[index].distances if isinstance(column, Text) else column.distances(call)
            for index, column in enumerate(self.columns)
        ]

    def _scores(self, distances: Sequence[Array]) -> tuple[Array, Array]:
        """Each choice's score in the regression, and its close neighbours' votes."""
        scores, neighbours = [], []
        for head in self.heads:
            likeness = head.kernel.of(distances.__getitem__)
            # `einsum` stays on this thread, where `@` would wake one for each core.
            scores.append(np.einsum("i,ij", likeness, head.weights))
            targets = self.targets[:, head.start : head.end]
            neighbours.append(np.einsum("i,ij", sharpened(likeness), targets))
        return np.hstack(scores), np.hstack(neighbours)

    def _predict(self, call: Features, readings: dict[int, Reading], margin: float) -> Prediction:
        peaks = self._peaks(readings)
        signals = calibration.signals(
            *self._scores(self._distances(call, readings)), self._counts, peaks
        )
        chances = self.answers.probabilities(signals[:, None], self.calibration)
        (best,), (score,) = self.answers.likeliest(chances)
        chosen, thresholds = self.answers.chosen[best], self.thresholds
        is_familiar = self._is_familiar(call, readings)
        is_sure = (
            is_familiar
            and thresholds is not None
            and thresholds.allow(chances, np.array([score]), chosen[None], margin)[0]
            and not self._has_telling_passage(peaks, chosen)
        )
        return Prediction(self.answers.wholes[best], float(score), bool(is_sure), is_familiar)

    def _is_familiar(self, call: Features, readings: dict[int, Reading]) -> bool:
        if not (call.texts.keys() <= self._paths[0] and call.numbers.keys() <= self._paths[1]):
            return False
        is_wary = self.thresholds and self.thresholds.is_wary
        for index, column in enumerate(self.columns):
            if not isinstance(column, Text):
                if not column.is_familiar(call):
                    return False
            elif len(call.texts.get(column.path, "")) > column.longest or readings[index].gap > min(
                self.max_gaps[index], _NEAR_COPY if is_wary else np.inf
            ):
                return False
        return True

    def _peaks(self, readings: dict[int, Reading]) -> Array:
        """For each choice, the most that any one passage of a long text points to it."""
        peaks = np.zeros(self.targets.shape[1], np.float32)
        for index, text in self._texts.items():
            if len(gaps := readings[index].gaps) > 1:
                if index not in self._votes:
                    self._votes[index] = text.votes(self.targets)
                peaks = np.maximum(peaks, text.peaks(gaps, self._votes[index]))
        return peaks

    def _has_telling_passage(self, peaks: Array, chosen: Array) -> bool:
        """Whether one passage of a long text points to a rarer answer than the whole does."""
        guessed = np.repeat(self._counts[chosen], np.diff(self.answers.starts))
        return bool(((peaks >= _TELLING_PEAK) & (self._counts < guessed)).any())

    @cached_property
    def _texts(self) -> dict[int, Text]:
        return {i: column for i, column in enumerate(self.columns) if isinstance(column, Text)}

    @cached_property
    def _paths(self) -> tuple[set[str], set[str]]:
        """Those known as texts, and as numbers."""
        numbers = {column.path for column in self.columns if isinstance(column, Number)}
        texts = {column.path for column in self.columns if not isinstance(column, Number)}
        return texts, numbers

    @cached_property
    def _counts(self) -> Array:
        return np.asarray(self.targets.sum(axis=0))

    @cached_property
    def _votes(self) -> dict[int, Array]:
        return {}

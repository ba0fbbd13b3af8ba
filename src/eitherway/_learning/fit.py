"""Fits a classifier to examples, and finds its thresholds from their held-out guesses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eitherway._learning import calibration, thresholds
from eitherway._learning.answers import Answers
from eitherway._learning.classifier import Classifier
from eitherway._learning.corrections.lesson import Lesson
from eitherway._learning.fields import Field, Limits
from eitherway._learning.likeness.encoder import Encoder
from eitherway._learning.likeness.kernel import Column, Kernel
from eitherway._learning.likeness.ngrams import Array
from eitherway._learning.likeness.text import Text
from eitherway._learning.regression import columns_of, regress, targets_of
from eitherway._learning.ridge import Track
from eitherway._learning.thresholds import Evidence
from eitherway._learning.training_data import Example
from eitherway._store.learners import AnswerState

_RETUNE_GROWTH = 1.3


class Fit(NamedTuple):
    classifier: Classifier
    evidence: Evidence
    answers: list[AnswerState]

    @property
    def is_sure(self) -> Array:
        """For each row of the evidence."""
        found, rows = self.classifier.thresholds, self.evidence
        return found.allow(*rows[:3]) if found else np.zeros(len(rows.scores), bool)


def fit(
    examples: Sequence[Example],
    fields: Sequence[Field],
    limits: Limits,
    encoder: Encoder | None,
    track: Track,
    previous: Classifier | None = None,
) -> Fit:
    """Raises `Problem` if no answer recurs.

    Args:
        previous: An earlier fit with this encoder, whose vectors and kernels are reused.
    """
    seen = [answer for example in examples for answer in example.answers[:1]]
    answers = Answers.of(fields, limits, seen, [e.label.answer for e in examples if e.label])
    calls = [example.features for example in examples]
    columns = columns_of(calls, encoder, track, previous.columns if previous else ())
    kernels = _reusable_kernels(previous, columns, examples)
    targets, weights = targets_of(examples, answers)
    # Against the first answer, since a repeat is no new trial.
    truths = np.array([answers.places(example.answer) for example in examples])
    lesson = corrector = None
    if any(example.label for example in examples):
        first = regress(columns, answers, targets, weights, track, kernels)
        lesson = Lesson(examples, answers, columns, first.scores, track)
        targets, weights = lesson.relabelled(targets, weights)
    heads, scores, neighbours = regress(columns, answers, targets, weights, track, kernels)
    if lesson and lesson.helps:
        corrector, truths = lesson.corrections(scores, truths)

    targets *= weights[:, None]
    peaks = np.zeros_like(targets)
    for column in columns:
        if isinstance(column, Text):
            peaks = np.maximum(peaks, column.held_out_peaks(targets, track))
    signals = calibration.signals(scores, neighbours, targets.sum(axis=0), peaks)
    chances = np.array([example.chance for example in examples])
    calibrated, evidence = _calibrate(answers, signals, truths, chances)
    current = truths[[example.is_current and bool(example.answers) for example in examples]]
    counts = np.bincount(current.ravel(), minlength=targets.shape[1])
    found, states = thresholds.find(evidence, answers, counts, limits)
    classifier = Classifier(
        answers=answers,
        columns=columns,
        max_gaps=np.array([c.max_gap(track) if isinstance(c, Text) else 0 for c in columns]),
        targets=targets,
        heads=heads,
        tuned_on=previous.tuned_on if previous and kernels else len(examples),
        calibration=calibrated,
        thresholds=found,
        corrector=corrector,
    )
    return Fit(classifier, evidence, states)


def _reusable_kernels(
    previous: Classifier | None, columns: Sequence[Column], examples: Sequence[Example]
) -> list[Kernel]:
    """Tuning is slow, so a fit that works is tuned again only once it has grown, or has labels."""
    if not (previous and previous.thresholds) or any(example.label for example in examples):
        return []
    old, new = ([(type(one), one.path) for one in some] for some in (previous.columns, columns))
    # Once the examples are at their limit they stop growing, and every fit tunes.
    is_recent = len(previous.targets) < len(examples) < _RETUNE_GROWTH * previous.tuned_on
    return [head.kernel for head in previous.heads] if old == new and is_recent else []


def _calibrate(
    answers: Answers, signals: Array, truths: Array, sampled: Array
) -> tuple[Array, Evidence]:
    """`sampled` is each example's chance of having been seen, or 0 if it is no evidence."""
    signals, truths = signals[:, sampled > 0], truths[sampled > 0]
    weights = np.array(
        [
            calibration.fit(np.ascontiguousarray(signals[..., span]), truths[:, index] - span.start)
            for index, (_, span) in enumerate(answers.each())
        ]
    )
    chances = answers.probabilities(signals, weights)
    best, scores = answers.likeliest(chances)
    calls = 1 / sampled[sampled > 0]
    return weights, Evidence(chances, scores, answers.chosen[best], truths, calls)

"""Fits a classifier to examples, and finds its thresholds from their held-out guesses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from eitherway._learning import calibration, ridge, thresholds
from eitherway._learning.answers import Answers
from eitherway._learning.classifier import Classifier, Head
from eitherway._learning.columns import Category, Number
from eitherway._learning.encoder import Encoder
from eitherway._learning.features import RULING, Features
from eitherway._learning.fields import Field, Limits
from eitherway._learning.kernel import Column, Kernel, sharpened, tune
from eitherway._learning.ngrams import Array
from eitherway._learning.ridge import Track
from eitherway._learning.text import Text
from eitherway._learning.thresholds import Evidence
from eitherway._learning.training_data import Example
from eitherway._store.learners import AnswerState

_MAX_COLUMNS, _MAX_TEXT_COLUMNS = 100, 8
_MAX_CATEGORIES, _MIN_MEAN_SIGHTINGS = 100, 5
_OUTDATED_WEIGHT = 0.1  # So that a few fresh examples overrule one.
_RETUNE_GROWTH = 1.3
_MAX_HEADS = 6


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
    answers = Answers.of(fields, limits, [example.answers[0] for example in examples])
    columns = _columns([example.features for example in examples], encoder, track, previous)
    targets = _targets(examples, answers)
    weights = np.array([1 if e.is_current else _OUTDATED_WEIGHT for e in examples], np.float32)
    spans = _head_spans(answers, columns)
    if previous and _may_reuse_kernels(previous, columns, spans, len(examples)):
        kernels, tuned_on = [head.kernel for head in previous.heads], previous.tuned_on
    else:
        kernels, tuned_on = [tune(columns, targets[:, s], track) for s in spans], len(examples)
    heads, scores, neighbours = zip(
        *(
            _head(kernel, span, columns, targets[:, span], weights, track)
            for kernel, span in zip(kernels, spans, strict=True)
        ),
        strict=True,
    )
    targets *= weights[:, None]
    peaks = np.zeros_like(targets)
    for column in columns:
        if isinstance(column, Text):
            peaks = np.maximum(peaks, column.held_out_peaks(targets, track))
    signals = calibration.signals(np.hstack(scores), np.hstack(neighbours), targets.sum(0), peaks)
    calibrated, evidence = _calibrate(examples, answers, signals)
    current = [p for e in examples if e.is_current for p in answers.places(e.answers[0])]
    counts = np.bincount(np.array(current, int), minlength=targets.shape[1])
    found, states = thresholds.find(evidence, answers, counts, limits)
    max_gaps = np.array([c.max_gap(track) if isinstance(c, Text) else 0 for c in columns])
    classifier = Classifier(answers, columns, max_gaps, targets, heads, tuned_on, calibrated, found)
    return Fit(classifier, evidence, states)


def _columns(
    calls: Sequence[Features], encoder: Encoder | None, track: Track, previous: Classifier | None
) -> list[Column]:
    """The commonest paths as columns. A call with any other path is unfamiliar."""
    known = {c.path: c for c in previous.columns if isinstance(c, Text)} if previous else {}
    paths = Counter((path, False) for call in calls for path in call.texts)
    paths.update((path, True) for call in calls for path in call.numbers)
    columns: list[Column] = []
    for path, is_number in sorted(path for path, _ in paths.most_common(_MAX_COLUMNS)):
        values = len({call.texts.get(path) for call in calls})
        if is_number:
            columns.append(Number.fit(path, calls))
        elif values <= min(_MAX_CATEGORIES, len(calls) / _MIN_MEAN_SIGHTINGS):
            columns.append(Category.fit(path, calls))
        elif sum(isinstance(column, Text) for column in columns) < _MAX_TEXT_COLUMNS:
            columns.append(Text.fit(path, calls, encoder, track, known.get(path)))
    rulings = Counter(call.ruling for call in calls if call.ruling)
    if (
        1
        < len({ruling.partition(":")[2] for ruling in rulings})
        <= len(calls) / _MIN_MEAN_SIGHTINGS
    ):
        # Older records of audits lack it, and that lack must not mark the easy calls.
        ((usual, _),) = rulings.most_common(1)
        columns.append(Category.fit(RULING, [c._replace(ruling=c.ruling or usual) for c in calls]))
    return columns


def _targets(examples: Sequence[Example], answers: Answers) -> Array:
    """A call whose repeats had different answers is split among them, which lowers its score."""
    targets = np.zeros((len(examples), answers.starts[-1]), np.float32)
    for row, example in zip(targets, examples, strict=True):
        for answer, count in Counter(example.answers).items():
            row[answers.places(answer)] += count / len(example.answers)
    return targets


def _head_spans(answers: Answers, columns: Sequence[Column]) -> list[slice]:
    """Each field may depend on other arguments, so each has its kernel. A set's members share."""
    groups = [
        [span for _, span in some] for _, some in groupby(answers.each(), lambda f: f[0].path)
    ]
    if len(columns) == 1 or len(groups) > _MAX_HEADS:
        return [slice(0, groups[-1][-1].stop)]
    return [slice(spans[0].start, spans[-1].stop) for spans in groups]


def _may_reuse_kernels(
    previous: Classifier, columns: Sequence[Column], spans: Sequence[slice], examples: int
) -> bool:
    def layout(some: Sequence[Column]) -> Iterator[tuple[type, str]]:
        return ((type(column), column.path) for column in some)

    is_alike = [*layout(previous.columns)] == [*layout(columns)] and len(previous.heads) == len(
        spans
    )
    # Once the examples are at their limit they stop growing, and every fit tunes.
    is_recent = len(previous.targets) < examples < _RETUNE_GROWTH * previous.tuned_on
    return is_alike and is_recent and previous.thresholds is not None


def _head(
    kernel: Kernel,
    span: slice,
    columns: Sequence[Column],
    targets: Array,
    weights: Array,
    track: Track,
) -> tuple[Head, Array, Array]:
    """Fit one head. Return it with each example's held-out scores, and its neighbours' votes."""
    neighbours, votes = np.zeros_like(targets), targets * weights[:, None]

    def rows(start: int, end: int) -> Array:
        found = kernel.of(cache(lambda i: columns[i].between(slice(start, end), slice(end))))
        close = np.tril(sharpened(found), start - 1)
        neighbours[start:end] += close @ votes[:end]
        neighbours[:end] += close.T @ votes[start:end]
        return found

    solved, held_out = ridge.solve(rows, targets, kernel.noise / weights, track)
    return Head(span.start, span.stop, kernel, solved), held_out, neighbours


def _calibrate(
    examples: Sequence[Example], answers: Answers, signals: Array
) -> tuple[Array, Evidence]:
    rows = [index for index, example in enumerate(examples) if example.chance]
    # Against the first answer, since a repeat is no new trial.
    truths = np.array([answers.places(examples[row].answers[0]) for row in rows], int)
    truths, signals = truths.reshape(len(rows), len(answers.fields)), signals[:, rows]
    weights = np.array(
        [
            calibration.fit(np.ascontiguousarray(signals[..., span]), truths[:, index] - span.start)
            for index, (_, span) in enumerate(answers.each())
        ]
    )
    chances = answers.probabilities(signals, weights)
    best, scores = answers.likeliest(chances)
    calls = np.array([1 / examples[row].chance for row in rows])
    return weights, Evidence(chances, scores, answers.chosen[best], truths, calls)

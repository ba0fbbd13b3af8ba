"""Reads examples as columns, and fits a kernel ridge regression to their answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from eitherway._learning import ridge
from eitherway._learning.answers import Answers
from eitherway._learning.features import RULING, Features
from eitherway._learning.likeness.columns import Category, Number
from eitherway._learning.likeness.encoder import Encoder
from eitherway._learning.likeness.kernel import Column, Kernel, sharpened, tune
from eitherway._learning.likeness.ngrams import Array
from eitherway._learning.likeness.text import Text
from eitherway._learning.ridge import Track
from eitherway._learning.training_data import Example

_MAX_COLUMNS, _MAX_TEXT_COLUMNS = 100, 8
_MAX_CATEGORIES, _MIN_MEAN_SIGHTINGS = 100, 5
_OUTDATED_WEIGHT = 0.1  # So that a few fresh examples overrule one.
_IMPORTED_WEIGHT = 0.5  # Its prompt and its model may not be today's.
_NO_WEIGHT = 1e-4
_MAX_HEADS = 6


@dataclass(frozen=True)
class Head:
    """A kernel ridge regression for the choices from `start` to `end`."""

    start: int
    end: int
    kernel: Kernel
    weights: Array


class Regression(NamedTuple):
    heads: Sequence[Head]
    scores: Array
    """Each example's, from all the others."""
    neighbours: Array
    """The votes of each example's close neighbours."""


def columns_of(
    calls: Sequence[Features], encoder: Encoder | None, track: Track, previous: Sequence[Column]
) -> list[Column]:
    """The commonest paths as columns. A call with any other path is unfamiliar."""
    known = {column.path: column for column in previous if isinstance(column, Text)}
    paths = Counter((path, False) for call in calls for path in call.texts)
    paths.update((path, True) for call in calls for path in call.numbers)
    columns: list[Column] = []
    max_values = len(calls) / _MIN_MEAN_SIGHTINGS
    for path, is_number in sorted(path for path, _ in paths.most_common(_MAX_COLUMNS)):
        if is_number:
            columns.append(Number.fit(path, calls))
        elif len({call.texts.get(path) for call in calls}) <= min(_MAX_CATEGORIES, max_values):
            columns.append(Category.fit(path, calls))
        elif sum(isinstance(column, Text) for column in columns) < _MAX_TEXT_COLUMNS:
            columns.append(Text.fit(path, calls, encoder, track, known.get(path)))
    rulings = Counter(call.ruling for call in calls if call.ruling)
    if 1 < len({ruling.partition(":")[2] for ruling in rulings}) <= max_values:
        # Older records of audits lack it, and that lack must not mark the easy calls.
        ((usual, _),) = rulings.most_common(1)
        columns.append(Category.fit(RULING, [c._replace(ruling=c.ruling or usual) for c in calls]))
    return columns


def targets_of(examples: Sequence[Example], answers: Answers) -> tuple[Array, Array]:
    """Return a row and a weight for each. Repeats with different answers split their row."""
    targets = np.zeros((len(examples), answers.starts[-1]), np.float32)
    for row, example in zip(targets, examples, strict=True):
        for answer, count in Counter(example.answers).items():
            row[answers.places(answer)] += count / len(example.answers)
    weights = np.array([*map(_weight, examples)], np.float32)
    weights[~targets.any(axis=1)] = _NO_WEIGHT
    return targets, weights


def _weight(example: Example) -> float:
    return (
        1 if example.is_current else _IMPORTED_WEIGHT if example.is_imported else _OUTDATED_WEIGHT
    )


def regress(
    columns: Sequence[Column],
    answers: Answers,
    targets: Array,
    weights: Array,
    track: Track,
    kernels: Sequence[Kernel] = (),
) -> Regression:
    """`kernels` are an earlier fit's, for the same columns. Without them, new ones are tuned."""
    spans = _head_spans(answers, columns)
    if len(kernels) != len(spans):
        kernels = [tune(columns, targets[:, span], track) for span in spans]
    heads, scores, neighbours = zip(
        *(
            _head(kernel, span, columns, targets[:, span], weights, track)
            for kernel, span in zip(kernels, spans, strict=True)
        ),
        strict=True,
    )
    return Regression(heads, np.hstack(scores), np.hstack(neighbours))


def _head_spans(answers: Answers, columns: Sequence[Column]) -> list[slice]:
    """Each field may depend on other arguments, so each has its kernel. A set's members share."""
    groups = [
        [span for _, span in some] for _, some in groupby(answers.each(), lambda f: f[0].path)
    ]
    if len(columns) == 1 or len(groups) > _MAX_HEADS:
        return [slice(0, groups[-1][-1].stop)]
    return [slice(spans[0].start, spans[-1].stop) for spans in groups]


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

"""How alike two calls are, given their distance in each column, and how much each column matters.

The kernel is a product of factors `1 - relevance + relevance * exp(-decay * distance ** power)`. So
it holds every column alone and every combination, and an irrelevant column drops out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eitherway._learning.features import PARTITION
from eitherway._learning.likeness.columns import Category, Number
from eitherway._learning.likeness.ngrams import Array
from eitherway._learning.likeness.text import Text
from eitherway._learning.ridge import Track

Column = Number | Category | Text

_SAMPLE, _STEPS = 400, 25
_MIN_RELEVANCE = 0.02
_TEXT_NOISE, _MIN_NOISE = 0.2, 0.02
_MAX_LOG_DECAY = 4.0
_SPARSITY = 2.0  # The log likelihood that a column must add, to be wholly relevant.


@dataclass(frozen=True)
class Factor:
    column: int
    power: int
    relevance: float
    decay: float

    def of(self, distances: Array) -> Array:
        found = np.exp(-self.decay * (distances if self.power == 1 else np.square(distances)))
        return np.asarray(found if self.relevance == 1 else 1 + self.relevance * (found - 1))


@dataclass(frozen=True)
class Kernel:
    factors: Sequence[Factor]
    noise: float

    def of(self, distances_in: Callable[[int], Array]) -> Array:
        first, *rest = self.factors
        product = first.of(distances_in(first.column))
        for factor in rest:
            product *= factor.of(distances_in(factor.column))
        return product


def sharpened(likeness: Array) -> Array:
    """A likeness in which only close neighbours count. The floor spares slow subnormal floats."""
    floored = np.maximum(likeness, 1e-3)
    return np.asarray(np.square(floored * floored * floored))


def cautious(columns: Sequence[Column]) -> Kernel:
    """A kernel under which calls are alike only if all their texts and categories are."""
    numbers = sum(isinstance(column, Number) for column in columns)
    has_text = any(isinstance(column, Text) for column in columns)

    def factor(index: int, column: Column) -> Factor:
        if isinstance(column, Number):
            return Factor(index, 1, 1.0, (1.0 if has_text else 6.0) / numbers)
        if isinstance(column, Text):
            return Factor(index, 1, 1.0, column.decay)
        return Factor(index, 1, 0.6, 10.0)

    return _partitioned(columns, [factor(*pair) for pair in enumerate(columns)], _TEXT_NOISE)


def tune(
    columns: Sequence[Column], targets: Array, track: Track, among: Array | None = None
) -> Kernel:
    """Maximise a Gaussian process's marginal likelihood on a sample, by Rprop.

    Args:
        among: The examples that the targets are for, if not all.
    """
    start = [factor for index, column in enumerate(columns) for factor in _factors(index, column)]
    rows = _sample(targets)
    centred = targets[rows] - targets[rows].mean(axis=0)
    rows = rows if among is None else among[rows]
    if len(start) == 1:
        return Kernel([Factor(0, 1, 1.0, start[0].decay)], _TEXT_NOISE)
    if not centred.any():
        return _partitioned(columns, start, _TEXT_NOISE)
    distances = [columns[f.column].between(rows, rows) ** f.power for f in start]
    is_number = np.array([isinstance(columns[f.column], Number) for f in start])
    # Each relevance's logit, each decay's logarithm, and that of the noise.
    point = np.array([*(-1.0 for _ in start), *(np.log(f.decay) for f in start), -2.0])
    is_free = np.array([*np.ones_like(is_number), *is_number, True])
    steps, last = np.full(len(point), 0.4), np.zeros(len(point))
    for _ in track(range(_STEPS), total=_STEPS, description="Weighing"):
        signs = np.sign(_gradient(point, distances, centred[:, centred.any(axis=0)])) * is_free
        steps = np.minimum(1.0, steps * np.where(signs * last < 0, 0.5, 1.2))
        point, last = np.clip(point - signs * steps, -6, _MAX_LOG_DECAY), signs
    relevances, decays, noise = _parameters(point)
    tuned = [
        Factor(factor.column, factor.power, float(relevance), float(decay))
        for factor, relevance, decay in zip(start, relevances, decays, strict=True)
        if relevance >= min(_MIN_RELEVANCE, relevances.max())
    ]
    # A sample makes texts seem less noisy than they prove to be.
    of_text = max((f.relevance for f in tuned if isinstance(columns[f.column], Text)), default=0)
    return _partitioned(columns, tuned, max(min(noise, 1.0), _TEXT_NOISE * of_text))


def _partitioned(columns: Sequence[Column], factors: Sequence[Factor], noise: float) -> Kernel:
    """Calls in different partitions are not alike at all, whatever the data suggest."""
    apart = [
        Factor(i, 1, 1.0, 30.0) for i, column in enumerate(columns) if column.path == PARTITION
    ]
    return Kernel([*factors, *apart], noise)


def _factors(index: int, column: Column) -> list[Factor]:
    if isinstance(column, Number):  # One for a sharp threshold, and one for a smooth trend.
        return [Factor(index, 1, 0.5, 4.0), Factor(index, 2, 0.5, 2.0)]
    return [Factor(index, 1, 0.5, column.decay if isinstance(column, Text) else 10.0)]


def _sample(targets: Array) -> Array:
    """Some rows, among which rare answers are less rare."""
    _, kinds, counts = np.unique(targets, axis=0, return_inverse=True, return_counts=True)
    rarity = counts[kinds.ravel()] ** -0.5
    size, generator = min(_SAMPLE, len(targets)), np.random.default_rng(0)
    return np.sort(generator.choice(len(targets), size, replace=False, p=rarity / rarity.sum()))


def _parameters(point: Array) -> tuple[Array, Array, float]:
    logits, log_decays = point[:-1].astype(np.float32).reshape(2, -1)
    return 1 / (1 + np.exp(-logits)), np.exp(log_decays), _MIN_NOISE + float(np.exp(point[-1]))


def _gradient(point: Array, distances: Sequence[Array], targets: Array) -> Array:
    """Of the negative log likelihood, with the targets' scale at its best value."""
    relevances, decays, noise = _parameters(point)
    decayed = [np.exp(-decay * found) for decay, found in zip(decays, distances, strict=True)]
    factors = [
        1 + relevance * (found - 1) for relevance, found in zip(relevances, decayed, strict=True)
    ]
    kernel = np.prod(factors, axis=0)
    inverse = np.linalg.inv(kernel + noise * np.eye(len(kernel), dtype=np.float32))
    weights = inverse @ targets
    slope = (inverse - len(targets) / np.vdot(weights, targets) * (weights @ weights.T)) / 2
    by_relevance, by_decay, scaled = [], [], slope * kernel
    for relevance, decay, distance, found, factor in zip(
        relevances, decays, distances, decayed, factors, strict=True
    ):
        share = scaled / factor
        by_relevance.append(np.vdot(share, found - 1) + _SPARSITY)
        by_decay.append(-relevance * decay * np.vdot(share, found * distance))
    return np.array([*by_relevance, *by_decay, np.trace(slope)])

"""The arguments that are numbers or categories, and how far a call is from each example in them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eitherway._learning.features import Features, digest_of
from eitherway._learning.likeness.ngrams import Array

Rows = Array | slice

_KNOTS = 256
_MISSING = 2.0  # As a rank, so that it is far from every number.
_MARGIN, _OUTLIERS = 0.1, 2
_MIN_SIGHTINGS = 5


@dataclass(frozen=True)
class Number:
    """Numbers are compared by rank, so that neither their unit nor a long tail matters."""

    path: str
    knots: Array
    knot_ranks: Array
    ranks: Array
    """Of each example."""
    low: float
    high: float
    may_be_missing: bool

    @classmethod
    def fit(cls, path: str, calls: Sequence[Features]) -> "Number":
        values = np.array([call.numbers.get(path, np.nan) for call in calls])
        known = np.sort(values[~np.isnan(values)])
        knots = np.unique(known[np.linspace(0, len(known) - 1, _KNOTS).astype(int)])
        below, up_to = np.searchsorted(known, knots), np.searchsorted(known, knots, "right")
        knot_ranks = (below + up_to) / (2 * len(known))
        ranks = np.interp(values, knots, knot_ranks)
        ranks[np.isnan(values)] = _MISSING
        # One huge amount must not make all those below it seem familiar.
        outliers = min(_OUTLIERS, (len(known) - 1) // 2)
        low, high = float(known[outliers]), float(known[-1 - outliers])
        margin, missing = _MARGIN * (high - low), len(values) - len(known)
        return cls(
            path,
            knots,
            knot_ranks,
            ranks.astype(np.float32),
            low - margin,
            high + margin,
            missing >= _MIN_SIGHTINGS,
        )

    def between(self, rows: Rows, others: Rows) -> Array:
        return np.asarray(np.abs(self.ranks[rows, None] - self.ranks[others]))

    def distances(self, call: Features) -> Array:
        value = call.numbers.get(self.path)
        rank = _MISSING if value is None else float(np.interp(value, self.knots, self.knot_ranks))
        return np.asarray(np.abs(self.ranks - rank))

    def is_familiar(self, call: Features) -> bool:
        value = call.numbers.get(self.path)
        return self.may_be_missing if value is None else self.low <= value <= self.high


@dataclass(frozen=True)
class Category:
    """A text with few values. Only their digests are kept."""

    path: str
    codes: Array
    """Of each example."""
    familiar: Array

    @classmethod
    def fit(cls, path: str, calls: Sequence[Features]) -> "Category":
        codes = [_code(call.text(path)) for call in calls]
        familiar = [code for code, count in Counter(codes).items() if count >= _MIN_SIGHTINGS]
        return cls(path, np.array(codes, np.uint64), np.array(familiar, np.uint64))

    def between(self, rows: Rows, others: Rows) -> Array:
        return np.asarray(self.codes[rows, None] != self.codes[others], np.float32)

    def distances(self, call: Features) -> Array:
        return np.asarray(self.codes != _code(call.text(self.path)), np.float32)

    def is_familiar(self, call: Features) -> bool:
        return _code(call.text(self.path)) in self.familiar


def _code(text: str | None) -> np.uint64:
    return np.uint64(0 if text is None else digest_of(text))

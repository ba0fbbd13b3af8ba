"""Estimates the encoder's vector of a text from its tokens alone, at a hundredth of the cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eitherway._learning.likeness.ngrams import Array, unit
from eitherway._learning.ridge import Track

_MIN_TEXTS, _MIN_SIGHTINGS = 500, 2
_RATE = 0.7


@dataclass(frozen=True)
class TokenTable:
    tokens: Array
    """Sorted."""
    vectors: Array

    @classmethod
    def fit(cls, texts: Sequence[list[int]], meanings: Array, track: Track) -> "TokenTable | None":
        """One pass of normalised least mean squares, in which rare tokens take more of an error."""
        if len(texts) < _MIN_TEXTS:
            return None
        tokens = np.unique(np.concatenate(texts))
        vectors = np.zeros((len(tokens), meanings.shape[1]), np.float32)
        seen = np.zeros(len(tokens), np.float32)
        steps = track(zip(texts, meanings, strict=True), total=len(texts), description="Indexing")
        for text, meaning in steps:
            rows, scale = np.searchsorted(tokens, text), len(text) ** 0.5
            seen[rows] += 1
            shares = seen[rows] ** -0.5
            error = scale * meaning - vectors[rows].sum(axis=0)
            vectors[rows] += (_RATE / shares.sum() * shares)[:, None] * error
        return cls(tokens[seen >= _MIN_SIGHTINGS], vectors[seen >= _MIN_SIGHTINGS])

    def estimate(self, text: list[int]) -> Array | None:
        """None if it has a token that is new or rare, which may be the one that decides."""
        rows = np.searchsorted(self.tokens, text).clip(max=len(self.tokens) - 1)
        return unit(self.vectors[rows].sum(axis=0)) if (self.tokens[rows] == text).all() else None

"""TF-IDF over word and character n-grams.

It does not use scikit-learn's, so that a saved file means the same under every version of
scikit-learn, and an app that only classifies need not import it.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eitherway._base.jsonable import sanitize

Vector = NDArray[Any]

_MAX_CHARACTERS = 2000
_NGRAM_LENGTHS = (2, 3, 4, 5)
_MIN_TEXTS = 2  # A rarer n-gram teaches little, and could be somebody's name or number.


class Tfidf:
    def __init__(self, grams: Sequence[str], idf: Vector) -> None:
        self.vocabulary = {gram: index for index, gram in enumerate(grams)}
        self.idf = idf

    @classmethod
    def fit(cls, texts: Sequence[str], max_size: int) -> Self:
        frequencies = Counter(gram for text in texts for kind in _ngrams(text) for gram in kind)
        kept = [(gram, n) for gram, n in frequencies.most_common(max_size) if n >= _MIN_TEXTS]
        idf = [1 + math.log((1 + len(texts)) / (1 + n)) for _, n in kept]
        return cls([gram for gram, _ in kept], np.array(idf, dtype=np.float32))

    def transform(self, text: str) -> tuple[Vector, Vector]:
        """Return a text's n-gram indices and weights. Words and characters weigh the same."""
        indices, weights = zip(*map(self._weigh, _ngrams(text)), strict=True)
        return np.concatenate(indices), np.concatenate(weights)

    def _weigh(self, counts: Counter[str]) -> tuple[Vector, Vector]:
        known = [gram for gram in counts if gram in self.vocabulary]
        indices = np.array([self.vocabulary[gram] for gram in known], dtype=np.int32)
        weights = (1 + np.log([counts[gram] for gram in known])) * self.idf[indices]
        return indices, weights / (np.linalg.norm(weights) or 1)


def _ngrams(text: str) -> Iterable[Counter[str]]:
    words = re.findall(r"\w+|[^\w\s]", sanitize(text[:_MAX_CHARACTERS]).casefold())
    pairs = map(" ".join, pairwise(words))
    return Counter(f"w{gram}" for gram in (*words, *pairs)), Counter(
        f"c{padded[start : start + length]}"
        for padded in map(" {} ".format, words)
        for length in _NGRAM_LENGTHS
        for start in range(len(padded) - length + 1)
    )

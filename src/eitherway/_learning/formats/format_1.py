"""The classifier in a learned file of format 1, which can be loaded but is no longer made.

It averages logistic regressions on TF-IDF, on an embedding, and on an RBF kernel of the embedding.
Each has a row of weights for each feature, and a last row for the bias.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from eitherway._base.jsonable import sanitize
from eitherway._learning.likeness.encoder import Encoder
from eitherway._learning.likeness.ngrams import Array

_GAMMA = 4.0
_MAX_CHARACTERS = 2000
_NGRAM_LENGTHS = (2, 3, 4, 5)


class Format1Classifier:
    def __init__(self, metadata: Any, arrays: Mapping[str, Array], encoder: Encoder | None) -> None:
        self.choices = [json.dumps(choice) for choice in metadata["choices"]]
        self._vocabulary = {gram: index for index, gram in enumerate(metadata["grams"])}
        self._idf, self._ngram_weights = arrays["rarity"], arrays["by_grams"]
        self._encoder = encoder
        if encoder:
            self._centroids, self._kernel_weights = arrays["landmarks"], arrays["by_nearness"]
            self._vector_weights = arrays["by_vector"]
        if self._ngram_weights.shape != (len(self._vocabulary) + 1, len(self.choices)):
            raise ValueError("its parts do not fit together")

    def guess(self, text: str) -> tuple[int, float]:
        """Return the likeliest choice's index, and its lead over the runner-up, from 0 to 1."""
        indices, tfidf = map(np.concatenate, zip(*map(self._weigh, _ngrams(text)), strict=True))
        probabilities = [_probabilities(tfidf, self._ngram_weights[[*indices, -1]])]
        if self._encoder:
            vector = self._encoder.encode(text)
            kernel = np.exp(_GAMMA * (vector @ self._centroids.T - 1))
            probabilities += [
                _probabilities(vector, self._vector_weights),
                _probabilities(kernel, self._kernel_weights),
            ]
        mean = np.mean(probabilities, axis=0)
        second, first = np.argsort(mean)[-2:]
        return int(first), float(mean[first] - mean[second])

    def _weigh(self, counts: Counter[str]) -> tuple[Array, Array]:
        known = [gram for gram in counts if gram in self._vocabulary]
        indices = np.array([self._vocabulary[gram] for gram in known], dtype=np.int32)
        weights = (1 + np.log([counts[gram] for gram in known])) * self._idf[indices]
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


def _probabilities(features: Array, weights: Array) -> Array:
    logits = features @ weights[:-1] + weights[-1]
    exps = np.exp(logits - logits.max())
    return np.asarray(exps / exps.sum())

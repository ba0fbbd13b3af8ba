"""The classifier in a learned file of format 2, which can be loaded but is no longer made.

It is a kernel ridge regression on an embedding and on TF-IDF. Its weights have a column for each
choice, and a last one for any other answer.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eitherway._learning.likeness import ngrams
from eitherway._learning.likeness.encoder import Encoder
from eitherway._learning.likeness.ngrams import Array

_GAMMA = 2.0


class Format2Classifier:
    def __init__(self, metadata: Any, arrays: Mapping[str, Array], encoder: Encoder | None) -> None:
        self.choices: list[str] = metadata["choices"]
        self._vectors, self._weights = arrays["vectors"].astype("f4"), arrays["vector_weights"]
        self._idf, self._ngram_weights = arrays["idf"], arrays["ngram_weights"]
        self._encoder = encoder
        shapes, columns = (self._weights.shape, self._ngram_weights.shape), len(self.choices) + 1
        if shapes != ((len(self._vectors), columns), (len(self._idf), columns)):
            raise ValueError("its parts do not fit together")

    def guess(self, text: str) -> tuple[int, float]:
        """Return the likeliest choice's index, and its lead over the runner-up, from 0 to 1."""
        frequencies = ngrams.term_frequencies(text.casefold(), len(self._idf))
        totals = np.einsum("i,ij", ngrams.weigh(frequencies, self._idf), self._ngram_weights)
        if self._encoder:
            cosines = np.vecdot(self._vectors, self._encoder.encode(text))
            totals += np.einsum("i,ij", np.exp(_GAMMA * (cosines - 1)), self._weights)
        best = int(totals[:-1].argmax())
        return best, float(np.clip(totals[best] - np.partition(totals, -2)[-2], 0, 1))

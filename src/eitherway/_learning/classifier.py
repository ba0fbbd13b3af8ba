"""Guesses a text's answer from its likeness to the examples, in meaning and in spelling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eitherway._learning import ngrams
from eitherway._learning.encoder import Encoder
from eitherway._learning.ngrams import Array
from eitherway._learning.training_data import MAX_CHARACTERS

_GAMMA = 2.0


@dataclass(frozen=True)
class Classifier:
    """Weights have a column for each choice, and a last one for any other answer, or none."""

    choices: Sequence[str]
    """As JSON."""
    encoder: Encoder | None
    digests: Array
    """Of the examples' texts, so that the next fit need not encode them again."""
    vectors: Array
    vector_weights: Array
    """A row for each example, as in `vectors`. Without an encoder there are no rows."""
    idf: Array
    ngram_weights: Array

    def guess(self, text: str) -> tuple[int, float]:
        """Return the likeliest choice's index, and its score."""
        frequencies = ngrams.term_frequencies(text[:MAX_CHARACTERS], len(self.idf))
        # `einsum` stays on this thread, where `@` would wake one for each core.
        totals = np.einsum("i,ij", ngrams.weigh(frequencies, self.idf), self.ngram_weights)
        if self.encoder:
            cosines = np.einsum("ij,j", self.vectors, self.encoder.encode(text))
            totals += np.einsum("i,ij", rbf_kernel(cosines), self.vector_weights)
        (index,), (score,) = best_choices(totals[None])
        return int(index), float(score)


def rbf_kernel(cosines: Array) -> Array:
    """The Gaussian kernel of vectors that have unit length."""
    return np.asarray(np.exp(_GAMMA * (cosines - 1)))


def best_choices(totals: Array) -> tuple[Array, Array]:
    """Each row's best choice, and its score: its lead over the runner-up, from 0 to 1."""
    best = totals[:, :-1].argmax(axis=1)
    runner_up = np.partition(totals, -2, axis=1)[:, -2]
    return best, np.clip(totals[np.arange(len(totals)), best] - runner_up, 0, 1)

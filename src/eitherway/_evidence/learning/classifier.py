"""Averages logistic regressions on TF-IDF, on an embedding, and on an RBF kernel of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eitherway._evidence.learning.encoder import Encoder
from eitherway._evidence.learning.examples import Choice
from eitherway._evidence.learning.tfidf import Tfidf, Vector

_GAMMA = 4.0


class EmbeddingModel(NamedTuple):
    """The two regressions on embeddings. Weights are laid out like `Classifier.ngram_weights`."""

    encoder: Encoder
    linear_weights: Vector
    centroids: Vector  # Of k-means clusters of the training texts.
    kernel_weights: Vector


@dataclass(frozen=True)
class Classifier:
    choices: Sequence[Choice]
    tfidf: Tfidf
    ngram_weights: Vector
    """A row for each n-gram and a last row for the bias; a column for each choice."""
    embedding: EmbeddingModel | None

    def guess(self, text: str) -> tuple[int, float]:
        """Return the likeliest choice's index, and its lead over the runner-up, from 0 to 1."""
        indices, weights = self.tfidf.transform(text)
        probabilities = [_probabilities(weights, self.ngram_weights[[*indices, -1]])]
        if self.embedding:
            encoder, linear_weights, centroids, kernel_weights = self.embedding
            vector = encoder.encode(text)
            probabilities += [
                _probabilities(vector, linear_weights),
                _probabilities(rbf_kernel(vector, centroids), kernel_weights),
            ]
        mean = np.mean(probabilities, axis=0)
        second, first = np.argsort(mean)[-2:]
        return int(first), float(mean[first] - mean[second])


def rbf_kernel(vectors: Vector, centroids: Vector) -> Vector:
    """The Gaussian kernel, from dot products alone, since all the vectors have unit length."""
    return np.asarray(np.exp(_GAMMA * (vectors @ centroids.T - 1)))


def _probabilities(features: Vector, weights: Vector) -> Vector:
    logits = features @ weights[:-1] + weights[-1]
    exps = np.exp(logits - logits.max())
    return np.asarray(exps / exps.sum())

"""Trains a classifier on some of the examples, and calibrates its threshold on the rest."""

import random
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from eitherway._base.problem import Problem
from eitherway._evidence.learning.classifier import Classifier, EmbeddingModel, rbf_kernel
from eitherway._evidence.learning.encoder import Encoder
from eitherway._evidence.learning.examples import Example
from eitherway._evidence.learning.tfidf import Tfidf, Vector
from eitherway._evidence.thresholds import Point, curve_of, lowest_safe, min_sample_size

T = TypeVar("T")

_HELD_OUT_SHARE = 0.2
_MAX_CHOICES, _MIN_TEXTS_PER_CHOICE = 500, 3
_MAX_WEIGHTS, _MAX_NGRAMS = 1_500_000, 100_000
_MAX_CENTROIDS, _TEXTS_PER_CENTROID, _RIDGE = 1500, 5, 1e-3
_C = 20.0  # The inverse of the regularisation strength.


class Track(Protocol):
    def __call__(self, steps: Iterable[T], /, *, total: int, description: str) -> Iterable[T]:
        """Shows progress."""


@dataclass(frozen=True)
class Fit:
    classifier: Classifier
    fitted_on: int
    curve: list[Point]
    """Over the held-out texts, and against the model's uncorrected answers, like an audit."""
    safe: Point | None


def split(
    examples: Sequence[Example], limit: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """Split the examples into a training set and a held-out set, without looking at labels."""
    shuffled = random.Random(seed).sample(examples, len(examples))
    needed = min_sample_size(limit)
    wanted = max(needed, int(len(examples) * _HELD_OUT_SHARE))
    held_out = [example for example in shuffled if example.is_unbiased][:wanted]
    if len(held_out) < needed or len(examples) < 2 * needed:
        raise Problem(
            f"There are too few answers: {len(examples):,} distinct texts, of which "
            f"{sum(example.is_unbiased for example in examples):,} are an unbiased sample of those "
            f"left to the model. This limit needs at least {2 * needed:,} and {needed:,}, and "
            "usually ten times that. Shadow mode asks the model on every call."
        )
    taken = set(held_out)
    training = [e for e in shuffled if e not in taken and e.label is not None]
    choices = len({example.label for example in training})
    if choices < 2:
        raise Problem("The answers are all the same, so write a rule that returns that answer.")
    if choices > min(_MAX_CHOICES, len(training) / _MIN_TEXTS_PER_CHOICE):
        raise Problem(
            f"{len(training):,} training texts have {choices:,} different answers. Learning needs "
            f"a choice among up to {_MAX_CHOICES}, with several texts for each."
        )
    return training, held_out


def fit(
    training: Sequence[Example],
    held_out: Sequence[Example],
    limit: float,
    encoder: Encoder | None,
    track: Track,
) -> Fit:
    classifier = _train(training, encoder, track)
    sample = []
    for example in track(held_out, total=len(held_out), description="Calibrating"):
        index, score = classifier.guess(example.text)
        sample.append((score, classifier.choices[index] == example.answer))
    curve = curve_of(sample)
    return Fit(classifier, len(training), curve, lowest_safe(curve, limit))


def _train(examples: Sequence[Example], encoder: Encoder | None, track: Track) -> Classifier:
    texts = [example.text for example in examples]
    choices: list[Any] = sorted({example.label for example in examples}, key=repr)
    labels = [choices.index(example.label) for example in examples]
    tfidf = Tfidf.fit(texts, min(_MAX_NGRAMS, _MAX_WEIGHTS // len(choices)))
    if not tfidf.vocabulary:
        raise Problem("The logged texts have nothing in common to learn from. Are they empty?")
    vectors = {}
    if encoder:
        vectors = dict(track(encoder.encode_many(texts), total=len(texts), description="Encoding"))
    # The matrices are so small that more BLAS threads only slow them down.
    with threadpool_limits(1), warnings.catch_warnings():
        # The result is calibrated afterwards, so the promise holds even without convergence.
        warnings.simplefilter("ignore", ConvergenceWarning)
        rows = [*map(tfidf.transform, track(texts, total=len(texts), description="Fitting"))]
        ngram_weights = _fit_regression(_sparse(rows, len(tfidf.vocabulary)), labels)
        in_order = np.array([vectors[index] for index in sorted(vectors)])
        embedding = _fit_embedding(encoder, in_order, labels) if encoder else None
    return Classifier(choices, tfidf, ngram_weights.astype(np.float16), embedding)


def _fit_embedding(encoder: Encoder, vectors: Vector, labels: Sequence[int]) -> EmbeddingModel:
    count = min(_MAX_CENTROIDS, len(vectors) // _TEXTS_PER_CENTROID)
    clusters = KMeans(max(1, count), init="random", n_init=1, max_iter=5, random_state=0)
    centroids = normalize(clusters.fit(vectors).cluster_centers_)
    # Nyström's method: a linear fit on whitened features approximates a kernel regression.
    eigenvalues, eigenvectors = np.linalg.eigh(rbf_kernel(centroids, centroids))
    whitening = eigenvectors / np.sqrt(eigenvalues + _RIDGE)
    whitened = _fit_regression(rbf_kernel(vectors, centroids) @ whitening, labels)
    kernel_weights = np.vstack([whitening @ whitened[:-1], whitened[-1]])
    return EmbeddingModel(encoder, _fit_regression(vectors, labels), centroids, kernel_weights)


def _sparse(rows: Sequence[tuple[Vector, Vector]], width: int) -> Any:
    indices, weights = map(np.concatenate, zip(*rows, strict=True))
    starts = np.cumsum([0, *(len(row[0]) for row in rows)])
    return csr_matrix((weights.astype(np.float32), indices, starts), shape=(len(rows), width))


def _fit_regression(features: Any, labels: Sequence[int]) -> Vector:
    fitted = LogisticRegression(C=_C, max_iter=200).fit(features, labels)
    weights = np.vstack([fitted.coef_.T, fitted.intercept_])
    if weights.shape[1] == 1:  # For two classes, scikit-learn gives only the second's weights.
        weights = np.hstack([np.zeros_like(weights), weights])
    return weights

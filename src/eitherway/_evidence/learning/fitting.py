"""Fits a classifier on some of the examples, and finds on the rest where it may be sure."""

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
from eitherway._evidence.learning.classifier import Classifier, Meaning, nearness
from eitherway._evidence.learning.encoder import Encoder
from eitherway._evidence.learning.examples import Example
from eitherway._evidence.learning.grams import Grams, Vector
from eitherway._evidence.thresholds import Point, curve_of, fewest_needed, lowest_safe

T = TypeVar("T")

_HELD_OUT_SHARE = 0.2
_MOST_CHOICES, _FEWEST_A_CHOICE = 500, 3
_MOST_WEIGHTS, _MOST_GRAMS = 1_500_000, 100_000
_MOST_LANDMARKS, _TEXTS_A_LANDMARK, _LEAST_SPREAD = 1500, 5, 1e-3
_FREEDOM = 20.0  # scikit-learn's C.


class Track(Protocol):
    def __call__(self, steps: Iterable[T], /, *, total: int, description: str) -> Iterable[T]:
        """Shows progress."""


@dataclass(frozen=True)
class Fit:
    classifier: Classifier
    fitted_on: int
    curve: list[Point]
    """Of the held-out texts, against the model's own answers, as audits will be."""
    safe: Point | None


def split(
    examples: Sequence[Example], limit: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """Those to fit on, and those to hold out. No label plays a part in which is which."""
    shuffled = random.Random(seed).sample(examples, len(examples))
    needed = fewest_needed(limit)
    wanted = max(needed, int(len(examples) * _HELD_OUT_SHARE))
    held_out = [example for example in shuffled if example.is_fair][:wanted]
    if len(held_out) < needed or len(examples) < 2 * needed:
        raise Problem(
            f"There are too few answers: {len(examples):,} distinct texts, of which "
            f"{sum(example.is_fair for example in examples):,} are an unbiased sample of those "
            f"left to the model. This limit needs at least {2 * needed:,} and {needed:,}, and "
            "usually ten times that. Shadow mode asks the model on every call."
        )
    taken = set(held_out)
    to_fit = [one for one in shuffled if one not in taken and one.label is not None]
    choices = len({example.label for example in to_fit})
    if choices < 2:
        raise Problem("The answers are all the same, so a rule that returns it would do.")
    if choices > min(_MOST_CHOICES, len(to_fit) / _FEWEST_A_CHOICE):
        raise Problem(
            f"{len(to_fit):,} texts to fit on have {choices:,} different answers. Learning needs a "
            f"choice among up to {_MOST_CHOICES}, with several texts for each."
        )
    return to_fit, held_out


def fit(
    to_fit: Sequence[Example],
    held_out: Sequence[Example],
    limit: float,
    encoder: Encoder | None,
    track: Track,
) -> Fit:
    classifier = _classifier(to_fit, encoder, track)
    sample = []
    for example in track(held_out, total=len(held_out), description="Calibrating"):
        place, score = classifier.guess(example.text)
        sample.append((score, classifier.choices[place] == example.answer))
    curve = curve_of(sample)
    return Fit(classifier, len(to_fit), curve, lowest_safe(curve, limit))


def _classifier(examples: Sequence[Example], encoder: Encoder | None, track: Track) -> Classifier:
    texts = [example.text for example in examples]
    choices: list[Any] = sorted({example.label for example in examples}, key=repr)
    labels = [choices.index(example.label) for example in examples]
    grams = Grams.commonest_in(texts, min(_MOST_GRAMS, _MOST_WEIGHTS // len(choices)))
    if not grams.places:
        raise Problem("The logged texts have nothing in common to learn from. Are they empty?")
    vectors = {}
    if encoder:
        vectors = dict(track(encoder.many(texts), total=len(texts), description="Encoding"))
    # The matrices are so small that BLAS's threads only get in each other's way.
    with threadpool_limits(1), warnings.catch_warnings():
        # Whatever it comes to is calibrated, so a fit cut short breaks no promise.
        warnings.simplefilter("ignore", ConvergenceWarning)
        counted = [*map(grams.of, track(texts, total=len(texts), description="Fitting"))]
        by_grams = _regression(_sparse(counted, len(grams.places)), labels)
        in_order = np.array([vectors[place] for place in sorted(vectors)])
        meaning = _meaning(encoder, in_order, labels) if encoder else None
    return Classifier(choices, grams, by_grams.astype(np.float16), meaning)


def _meaning(encoder: Encoder, vectors: Vector, labels: Sequence[int]) -> Meaning:
    count = min(_MOST_LANDMARKS, len(vectors) // _TEXTS_A_LANDMARK)
    clusters = KMeans(max(1, count), init="random", n_init=1, max_iter=5, random_state=0)
    landmarks = normalize(clusters.fit(vectors).cluster_centers_)
    # Nyström's method: whitened, these features give nearly a kernel regression.
    spreads, axes = np.linalg.eigh(nearness(landmarks, landmarks))
    whitening = axes / np.sqrt(spreads + _LEAST_SPREAD)
    whitened = _regression(nearness(vectors, landmarks) @ whitening, labels)
    by_nearness = np.vstack([whitening @ whitened[:-1], whitened[-1]])
    return Meaning(encoder, _regression(vectors, labels), landmarks, by_nearness)


def _sparse(rows: Sequence[tuple[Vector, Vector]], width: int) -> Any:
    places, weights = map(np.concatenate, zip(*rows, strict=True))
    starts = np.cumsum([0, *(len(row[0]) for row in rows)])
    return csr_matrix((weights.astype(np.float32), places, starts), shape=(len(rows), width))


def _regression(features: Any, labels: Sequence[int]) -> Vector:
    fitted = LogisticRegression(C=_FREEDOM, max_iter=200).fit(features, labels)
    weights = np.vstack([fitted.coef_.T, fitted.intercept_])
    if weights.shape[1] == 1:  # Of two choices, it gives only the second's.
        weights = np.hstack([np.zeros_like(weights), weights])
    return weights

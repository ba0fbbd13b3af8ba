"""Logistic regressions, averaged: on a text's grams, on its meaning, and on what that is near."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eitherway._evidence.learning.encoder import Encoder
from eitherway._evidence.learning.examples import Choice
from eitherway._evidence.learning.grams import Grams, Vector

_SHARPNESS = 4.0


class Meaning(NamedTuple):
    """Like `by_grams`, each `by_` has a row for each feature and a last for the bias."""

    encoder: Encoder
    by_vector: Vector
    landmarks: Vector
    """The centres of clusters of the texts fitted on."""
    by_nearness: Vector


@dataclass(frozen=True)
class Classifier:
    choices: Sequence[Choice]
    grams: Grams
    by_grams: Vector
    """A row for each gram and a last for the bias; a column for each choice."""
    meaning: Meaning | None

    def guess(self, text: str) -> tuple[int, float]:
        """The place of the likeliest choice, and by how much it leads the next, from 0 to 1."""
        places, weights = self.grams.of(text)
        chances = [_chances(weights, self.by_grams[[*places, -1]])]
        if self.meaning:
            encoder, by_vector, landmarks, by_nearness = self.meaning
            vector = encoder.one(text)
            chances += [
                _chances(vector, by_vector),
                _chances(nearness(vector, landmarks), by_nearness),
            ]
        mean = np.mean(chances, axis=0)
        second, first = np.argsort(mean)[-2:]
        return int(first), float(mean[first] - mean[second])


def nearness(vectors: Vector, landmarks: Vector) -> Vector:
    """A Gaussian kernel, since all are of unit length."""
    return np.asarray(np.exp(_SHARPNESS * (vectors @ landmarks.T - 1)))


def _chances(features: Vector, weights: Vector) -> Vector:
    logits = features @ weights[:-1] + weights[-1]
    raised = np.exp(logits - logits.max())
    return np.asarray(raised / raised.sum())

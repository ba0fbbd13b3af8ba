"""Two logistic regressions, averaged: one on a text's grams, and one on its meaning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eitherway._evidence.learning.encoder import Encoder
from eitherway._evidence.learning.examples import Choice
from eitherway._evidence.learning.grams import Grams, Vector


@dataclass(frozen=True)
class Classifier:
    choices: Sequence[Choice]
    grams: Grams
    by_grams: Vector
    """A row for each gram and a last for the bias; a column for each choice."""
    encoder: Encoder | None
    by_meaning: Vector
    """Likewise, for each of the encoder's dimensions."""

    def guess(self, text: str) -> tuple[int, float]:
        """The place of the likeliest choice, and by how much it leads the next, from 0 to 1."""
        places, weights = self.grams.of(text)
        chances = [_softmax(weights @ self.by_grams[places] + self.by_grams[-1])]
        if self.encoder:
            meaning = self.encoder.one(text)
            chances.append(_softmax(meaning @ self.by_meaning[:-1] + self.by_meaning[-1]))
        mean = np.mean(chances, axis=0)
        second, first = np.argsort(mean)[-2:]
        return int(first), float(mean[first] - mean[second])


def _softmax(logits: Vector) -> Vector:
    raised = np.exp(logits - logits.max())
    return np.asarray(raised / raised.sum())

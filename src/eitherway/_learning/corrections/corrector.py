"""Overrules the model's answer to a call, where the labels of similar calls show it to be wrong.

The prior mixes the model's answer with a regression's scores. A Gaussian process, over the nearest
labels, then fits what the labels add to that prior.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eitherway._learning.answers import Answers
from eitherway._learning.likeness.kernel import Kernel
from eitherway._learning.likeness.ngrams import Array

NOISE = 0.15
TRUSTS = (1.0, 0.6, 0.25)
"""The weights that the model's answer may have in the prior. The labels choose among them."""
MAX_SWAY = 0.6
"""The most that one label counts for. The model's answer leads by about 1, so it takes two."""

_NEIGHBOURS = 48
# A model errs in the same way where it gives the same answer, whatever the text.
_OTHER_ANSWER, _SAME_ANSWER = 0.8, 0.13
_MIN_SUPPORT = 0.02


class Influence(NamedTuple):
    """For each call, its nearest labels and the weight of each."""

    labels: Array
    weights: Array


class Verdicts(NamedTuple):
    best: Array
    """For each call, an index among the whole answers, or -1 where the model's answer stands."""
    totals: Array
    """Each whole answer's score."""
    support: Array
    """What each of the nearest labels adds to the best answer's lead."""


@dataclass(frozen=True)
class Corrector:
    rows: Array
    """The labelled examples."""
    ids: Sequence[str]
    """Of their records. Empty for a call that is only taken as right."""
    kernel: Kernel
    trust: float
    given: Array
    """The places of the model's answer to each."""
    residuals: Array
    """What each label adds to its prior."""
    blend: float
    """The further weight of the scores, where those have already learned from the labels."""

    def covariance(self, likeness: Array, given: Array, others: Array) -> Array:
        is_same = (given[..., :, None, :] == others[..., None, :, :]).all(axis=-1)
        same = likeness + np.float32(_SAME_ANSWER * (1 - self.trust))
        return np.where(is_same, same, np.float32(_OTHER_ANSWER) * likeness)

    def influence(
        self,
        likeness: Array,
        given: Array,
        among: Callable[[Array], Array],
        own: Array | None = None,
    ) -> Influence:
        """Weigh the labels for some calls, given their likeness to each labelled example.

        Args:
            among: Gives, for each row of labels, their likeness to each other.
            own: For each call, a label to hold out.
        """
        found = self.covariance(likeness, given, self.given)
        count = min(_NEIGHBOURS, len(self.rows))
        near = np.argpartition(-found, count - 1, axis=1)[:, :count]
        is_kept = np.ones(near.shape, bool) if own is None else near != own[:, None]
        gram = self.covariance(among(near), self.given[near], self.given[near])
        gram = gram * is_kept[:, None] * is_kept[..., None] + np.eye(count, dtype="f4") * NOISE
        to_call = np.take_along_axis(found, near, axis=1) * is_kept
        return Influence(near, np.linalg.solve(gram, to_call[..., None])[..., 0])

    def judge(
        self, answers: Answers, near: Influence, given: Array, scores: Array, sway: float = MAX_SWAY
    ) -> Verdicts:
        residuals = self.residuals[near.labels]
        posterior = prior(self.trust, given, scores) + np.einsum(
            "mk,mkc->mc", near.weights, residuals
        )
        posterior += self.blend * scores
        totals = answers.totals(posterior)
        best = totals.argmax(axis=1)
        change = one_hot(answers.chosen[best], scores) - one_hot(given, scores)
        support = near.weights * np.einsum("mkc,mc->mk", residuals, change)
        changed = np.maximum(1, (change > 0).sum(axis=1))
        lead = np.vecdot(posterior, change) - np.maximum(support.max(axis=1) - sway * changed, 0)
        is_overruled = (lead > 0) & (support.sum(axis=1) > _MIN_SUPPORT)
        return Verdicts(np.where(is_overruled, best, -1), totals, support)


def prior(trust: float, given: Array, scores: Array) -> Array:
    return np.asarray(trust * one_hot(given, scores) + (1 - trust) * scores)


def one_hot(places: Array, like: Array) -> Array:
    found = np.zeros((len(places), like.shape[1]), np.float32)
    np.put_along_axis(found, places, 1, axis=1)
    return found

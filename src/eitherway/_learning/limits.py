"""Finds the score from which a learner that is refitted and audited may answer.

Above the threshold only audits are seen, which are too few to judge by alone. So the chance of
differing is taken to be a smooth curve of the score, which all the examples inform:

    floor + (1 - floor) * sigmoid(intercept - slope * score ** 0.8)

The floor is the teacher's own noise, which no score gets under. Each curve of a grid is weighed by
its likelihood, and a threshold is allowed if nearly all the weight keeps it within the limit.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eitherway._learning.fit import Guess
from eitherway._learning.ngrams import Array
from eitherway._statistics.thresholds import min_sample_size

_CREDIBILITY = 0.9
_BANDS = 50
_INTERCEPTS, _SLOPES = np.linspace(-5, 4, 56), np.geomspace(0.5, 80, 64)
# Under 1, since disagreement falls more slowly at high scores than a plain logistic curve does.
_POWER = 0.8
# Easy texts could pay for guesses that are mostly wrong. Those are better asked, and learned from.
_MAX_RATE_IN_LIMITS = 5
_RECENT, _MAX_KAPPA = 500, 0.3


class Threshold(NamedTuple):
    score: float
    share: float
    """Of the calls that reach the learner, those that it is expected to answer."""


def lowest_threshold(
    prequential: Sequence[Guess], held_out: Sequence[Guess], limit: float
) -> Threshold | None:
    """None unless enough examples show some threshold to be within `limit`.

    Args:
        prequential: These give the curve. A call was asked by its score at the time and a coin, so
            at that score its result is unbiased.
        held_out: These give how often each score comes from the classifier as it is now.
    """
    if len(prequential) < (needed := min_sample_size(limit)):
        return None
    tried = np.array([(guess.score, not guess.agrees) for guess in prequential], np.float32)
    sizes, scores, differed = _bands(tried[:, 0], np.ones(len(tried)), *tried.T)[1:]
    rates = _curves(scores / sizes, limit)
    log_likelihoods = (np.log(rates) * differed + np.log1p(-rates) * (sizes - differed)).sum(axis=1)
    posterior = np.exp(log_likelihoods - log_likelihoods.max())

    # An audit stands for all the calls that were skipped with it.
    now, weights = np.array([(guess.score, 1 / guess.example.chance) for guess in held_out]).T
    lowest, sizes, calls, scores = _bands(now, np.ones(len(now)), weights, weights * now)
    likely = posterior > 1e-6
    rates, posterior = _curves(scores / calls, limit)[likely], posterior[likely] / posterior.sum()
    is_within = np.cumsum(rates * calls, axis=1) <= limit * np.cumsum(calls)
    (allowed,) = np.nonzero(
        (posterior @ is_within >= _CREDIBILITY)
        & (posterior @ rates <= _MAX_RATE_IN_LIMITS * limit)
        & (np.cumsum(sizes) >= needed)
        & (lowest > 0)
    )
    if not len(allowed):
        return None
    return Threshold(
        float(lowest[allowed[-1]]), float(calls[: allowed[-1] + 1].sum() / calls.sum())
    )


def is_autocorrelated(guesses: Sequence[Guess]) -> bool:
    """Whether like answers have lately come in runs, as in a file sorted by topic.

    Then the past calls say nothing of the next ones. The test is Cohen's kappa between each answer
    and the one before it, which is near 0 for any mix of answers in a random order.
    """
    answers = [guess.example.answers[0] for guess in guesses[-_RECENT:]]
    if len(answers) < 2:
        return False
    repeats = sum(first == second for first, second in pairwise(answers)) / (len(answers) - 1)
    by_chance = sum((count / len(answers)) ** 2 for count in Counter(answers).values())
    return repeats - by_chance > _MAX_KAPPA * (1 - by_chance)


def _bands(scores: Array, *columns: Array) -> Array:
    """Rows of each band's lowest score and of each column's sums, from the highest scores down."""
    bands = np.array_split(np.argsort(-scores, kind="stable"), min(_BANDS, len(scores)))
    sums = [[column[band].sum() for band in bands] for column in columns]
    return np.array([[scores[band[-1]] for band in bands], *sums], np.float32)


def _curves(scores: Array, limit: float) -> Array:
    """A row for each curve of the grid: its chance of differing at each score."""
    floors = np.concatenate([np.linspace(0.05, 0.95, 10) * limit, np.geomspace(limit, 1, 10)])
    logits = _INTERCEPTS[:, None, None] - _SLOPES[:, None] * scores**_POWER
    sigmoids = (1 / (1 + np.exp(-logits))).astype(np.float32)
    rates = sigmoids + floors.astype(np.float32)[:, None, None, None] * (1 - sigmoids)
    return np.asarray(rates.reshape(-1, len(scores)).clip(1e-6, 1 - 1e-6))

"""Turns a field's raw scores into probabilities, by a softmax that is fitted to held-out scores.

Some teachers answer a share of calls at random, however easy they are. A softmax alone would call
those calls certain, so it is mixed with that share of noise, which is fitted too.
"""

import numpy as np

from eitherway._learning.likeness.ngrams import Array

PRIOR = np.array([3.0, 0.0, 0.5, 0.0, 0.0])
"""The weight of each of the `signals`, until there is evidence."""

_PRIOR_PRECISION = np.diag([0.02, 0.02, 0.5, 0.5, 0.2])
_MAX_STEPS, _TOLERANCE = 15, 0.05
_FIRST_NOISE, _NOISE_STEPS = 0.02, 12
_RATE = 3  # Its place among the `signals`.


def signals(scores: Array, neighbours: Array, counts: Array, peaks: Array) -> Array:
    """What speaks for each choice: the regression, close examples, its rate, and any passage."""
    found = (
        scores,
        np.sqrt(scores.clip(0)),
        np.log(neighbours.clip(0) + 1e-6),
        np.log(counts + 0.5),
        np.log1p(1000 * peaks),
    )
    return np.array(np.broadcast_arrays(*found), np.float32)


def probabilities(found: Array, fitted: Array) -> Array:
    chances, noise = _softmax(found, fitted[:-1]), float(fitted[-1])
    return np.asarray((1 - noise) * chances + noise * _at_random(found))


def fit(found: Array, truths: Array) -> Array:
    """Return the signals' weights and then the share of noise, by expectation-maximisation.

    Each round takes one step of Newton's method, which is halved until it helps.
    """
    rows, flat = np.arange(len(truths)), found.reshape(len(found), -1)

    def loss(weights: Array, chances: Array, meant: Array) -> float:
        offset = weights - PRIOR
        surprise = -np.log(chances[rows, truths] + 1e-30).astype(float) @ meant
        return float(surprise + offset @ _PRIOR_PRECISION @ offset / 2)

    weights, chances, at_random = PRIOR, _softmax(found, PRIOR), _at_random(found)[rows, truths]
    for _ in range(_MAX_STEPS):
        noise, meant = _noise(chances[rows, truths] + 1e-30, at_random)
        means = np.einsum("knc,nc->kn", found, chances)
        gradient = (means - found[:, rows, truths]).astype(float) @ meant
        gradient += _PRIOR_PRECISION @ (weights - PRIOR)
        centred = flat - np.repeat(means, found.shape[2], axis=1)
        hessian = (centred * (chances * meant[:, None]).ravel()) @ centred.T + _PRIOR_PRECISION
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < _TOLERANCE:
            break
        to_beat = loss(weights, chances, meant) + _TOLERANCE
        while loss(weights - step, chances := _softmax(found, weights - step), meant) > to_beat:
            step /= 2
        weights = weights - step
    return np.append(weights, noise)


def _at_random(found: Array) -> Array:
    """A random answer is any that has been given. The others must not hold the learner back."""
    is_seen = found[_RATE] > 0
    return np.asarray(is_seen / np.maximum(1, is_seen.sum(axis=-1, keepdims=True)), np.float32)


def _noise(foreseen: Array, at_random: Array) -> tuple[float, Array]:
    """Return the share of random answers, and each answer's chance of not being one."""
    noise = _FIRST_NOISE
    for _ in range(_NOISE_STEPS):
        meant = (1 - noise) * foreseen / ((1 - noise) * foreseen + noise * at_random)
        noise = float((1 - meant).sum()) / (len(meant) + 1)
    return noise, meant


def _softmax(found: Array, weights: Array) -> Array:
    logits = np.einsum("k,k...", weights.astype(np.float32), found)
    exps = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(exps / exps.sum(axis=-1, keepdims=True))

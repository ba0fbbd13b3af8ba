"""Turns a field's raw scores into probabilities, by a softmax that is fitted to held-out scores."""

import numpy as np

from eitherway._learning.likeness.ngrams import Array

PRIOR = np.array([3.0, 0.0, 0.5, 0.0, 0.0])
"""The weight of each of the `signals`, until there is evidence."""

_PRIOR_PRECISION = np.diag([0.02, 0.02, 0.5, 0.5, 0.2])
_MAX_STEPS, _TOLERANCE = 15, 0.05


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


def probabilities(found: Array, weights: Array) -> Array:
    logits = np.einsum("k,k...", weights.astype(np.float32), found)
    exps = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(exps / exps.sum(axis=-1, keepdims=True))


def fit(found: Array, truths: Array) -> Array:
    """Return the signals' weights, by Newton's method with step halving."""
    rows, flat = np.arange(len(truths)), found.reshape(len(found), -1)

    def loss(weights: Array) -> tuple[float, Array]:
        chances, offset = probabilities(found, weights), weights - PRIOR
        surprise = -np.log(chances[rows, truths] + 1e-30).sum(dtype=float)
        return surprise + offset @ _PRIOR_PRECISION @ offset / 2, chances

    weights, (lowest, chances) = PRIOR, loss(PRIOR)
    for _ in range(_MAX_STEPS):
        means = np.einsum("knc,nc->kn", found, chances)
        gradient = (means - found[:, rows, truths]).sum(axis=1, dtype=float)
        gradient += _PRIOR_PRECISION @ (weights - PRIOR)
        centred = flat - np.repeat(means, found.shape[2], axis=1)
        hessian = (centred * chances.ravel()) @ centred.T + _PRIOR_PRECISION
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < _TOLERANCE:
            break
        while (tried := loss(weights - step))[0] > lowest + _TOLERANCE:
            step /= 2
        weights, (lowest, chances) = weights - step, tried
    return weights

"""The ridge solver against a plain one, and the kernel's gradient against differences."""

import numpy as np
import pytest

from eitherway._learning import calibration, ridge
from eitherway._learning.likeness import kernel


def test_the_closed_forms_match_refitting():
    chance = np.random.default_rng(0)
    points, targets = chance.normal(size=(600, 20)), chance.random((600, 3), np.float32)
    gram, penalties = (points @ points.T / 20).astype("f4"), chance.uniform(0.2, 2, 600)

    def refitted(on, of):
        matrix = gram[np.ix_(on, on)] + np.diag(penalties[on])
        return pytest.approx(gram[of, on] @ np.linalg.solve(matrix, targets[on]), abs=2e-3)

    weights, held_out = ridge.solve(
        lambda a, b: gram[a:b, :b], targets, penalties, lambda s, **_: s
    )
    for one in (5, 256, 599):
        assert gram[one] @ weights == refitted(np.arange(600), one)
        assert held_out[one] == refitted(np.delete(np.arange(600), one), one)


def test_the_gradient_points_downhill():
    chance = np.random.default_rng(0)
    ranks, point = chance.random((2, 60)), np.array([0.3, -0.5, 1.0, 0.2, -2.0])
    distances, targets = [np.abs(r[:, None] - r) for r in ranks], (ranks[:1].T > 0.5) - 0.5

    def loss(at):
        relevances, decays, noise = kernel._parameters(at)
        parts = zip(relevances, decays, distances, strict=True)
        matrix = np.prod([1 + r * (np.exp(-w * d) - 1) for r, w, d in parts], 0) + noise * np.eye(
            60
        )
        misfit = np.vdot(targets, np.linalg.solve(matrix, targets))
        return (np.linalg.slogdet(matrix)[1] + 60 * np.log(misfit)) / 2 + 2 * relevances.sum()

    slopes = [loss(point + step) - loss(point - step) for step in np.eye(5) / 100]
    assert [*np.sign(kernel._gradient(point, distances, targets))] == [*np.sign(slopes)]


@pytest.mark.parametrize("noise", [0, 0.04])
def test_calibration_finds_the_weights_and_the_noise_that_made_the_answers(noise):
    chance, weights = np.random.default_rng(0), np.array([2.0, -1.0, 0.0, 1.0, 0.5])
    signals = chance.normal(size=(5, 8000, 4)).astype("f4")
    signals[3] = abs(signals[3])  # Every answer has been seen.
    truths = (np.einsum("k,knc", weights, signals).T + chance.gumbel(size=(8000, 4))).argmax(1)
    truths = np.where(chance.random(8000) < noise, chance.integers(4, size=8000), truths)
    *found, found_noise = fitted = calibration.fit(signals, truths)
    assert (found, found_noise) == (
        pytest.approx(weights, abs=0.15),
        pytest.approx(noise, abs=0.01),
    )
    # However easy a call is, the teacher may answer it at random.
    assert calibration.probabilities(signals, fitted).max() <= 1 - noise / 2

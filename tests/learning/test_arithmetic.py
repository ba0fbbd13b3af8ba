"""The ridge solver against a plain one, and the threshold against known rates."""

import numpy as np
import pytest

from eitherway._learning import limits, ridge
from eitherway._learning.fit import Guess
from eitherway._learning.training_data import Example


def test_the_closed_forms_match_refitting():
    chance = np.random.default_rng(0)
    points, targets = chance.normal(size=(600, 20)), chance.random((600, 3), np.float32)
    kernel, penalties = (points @ points.T / 20).astype("f4"), chance.uniform(0.2, 2, 600)

    def refitted(on, of):
        matrix = kernel[np.ix_(on, on)] + np.diag(penalties[on])
        return pytest.approx(kernel[of, on] @ np.linalg.solve(matrix, targets[on]), abs=2e-3)

    found = ridge.solve(lambda a, b: kernel[a:b, :b], targets, penalties, lambda steps, **_: steps)
    for one in (5, 256, 599):
        assert kernel[one] @ found.weights == refitted(np.arange(600), one)
        assert found.prequential[one] == refitted(np.arange(one), one)
        assert found.leave_one_out[one] == refitted(np.delete(np.arange(600), one), one)


@pytest.mark.parametrize(("floor", "least_share"), [(0, 0.6), (0.02, 0.4), (0.08, None)])
def test_the_threshold_keeps_the_limit_whatever_the_teachers_noise(floor, least_share):
    def rate(score):
        return floor + (1 - floor) * 0.6 * np.exp(-7 * score)  # Not one of the grid's curves.

    found = []
    for seed in range(10):
        chance = np.random.default_rng(seed)
        guesses = [
            Guess(Example("", "", [], asked, True), score, chance.random() > rate(score))
            for score in chance.random(6000)
            if chance.random() < (asked := 0.1 if score > 0.5 else 1)
        ]
        found += filter(None, [limits.lowest_threshold(guesses, guesses, 0.05)])
    if least_share is None:
        assert found == []
    else:
        assert np.median([1 - one.score for one in found]) > least_share
        assert sum(rate(np.linspace(one.score, 1)).mean() <= 0.05 for one in found) >= 9

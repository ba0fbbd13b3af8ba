import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eitherway._statistics.intervals import binomial_tail
from eitherway._statistics.thresholds import curve_of, lowest_safe, min_sample_size


@pytest.mark.parametrize(("events", "trials"), [(0, 59), (3, 200), (30, 900)])
def test_the_binomial_tail_is_exact(events, trials):
    terms = (math.comb(trials, k) * 0.05**k * 0.95 ** (trials - k) for k in range(events + 1))
    assert binomial_tail(events, trials, 0.05) == pytest.approx(sum(terms))


@pytest.mark.parametrize(
    ("differs_at", "lowest_true", "usually_under"),
    [
        (lambda score: 0.25 * (1 - score), 0.6, 0.9),
        (lambda score: 0.0 if score > 0.5 else 0.5, 4 / 9, 0.51),
        (lambda score: 0.0501, math.inf, math.inf),
    ],
    ids=["sloping", "a cliff", "never safe"],
)
def test_the_threshold_keeps_its_promise_and_is_of_use(differs_at, lowest_true, usually_under):
    chance, chosen = random.Random(0), []
    for _ in range(200):
        scores = [chance.random() for _ in range(1000)]
        safe = lowest_safe(curve_of((s, chance.random() >= differs_at(s)) for s in scores), 0.05)
        chosen.append(safe.threshold if safe else math.inf)
    assert sum(threshold < lowest_true for threshold in chosen) <= 0.05 * len(chosen)
    assert sorted(chosen)[len(chosen) // 3] <= usually_under


def test_one_early_difference_does_not_end_the_search():
    sample = [(1 - n / 2000, n not in (3, 5, 8)) for n in range(2000)]
    assert lowest_safe(curve_of(sample), 0.05).compared == 2000


def test_the_fewest_comparisons_that_can_prove_anything():
    assert min_sample_size(0.05) == 59
    found = [lowest_safe(curve_of((n, True) for n in range(size)), 0.05) for size in (0, 58, 59)]
    assert found == [None, None, (0, 59, 0)]


@given(st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.booleans())))
def test_a_rounded_threshold_lets_in_exactly_the_answers_counted(sample):
    for threshold, compared, differed in curve_of(sample):
        above = [agrees for score, agrees in sample if score >= threshold]
        assert (len(above), above.count(False)) == (compared, differed)

"""Confidence intervals, binomial tails and percentiles."""

import math
from collections.abc import Mapping
from itertools import accumulate

SIGNIFICANCE = 0.05
_Z_95 = 1.959964


def wilson_interval(successes: float, trials: float) -> tuple[float, float]:
    """Return the 95% interval of a proportion, sound even for few trials or shares near 0 or 1."""
    share, spread = successes / trials, _Z_95**2 / trials
    middle = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    # Rounding would leave the ends a hair away from 0 and 1.
    return middle - half if successes else 0.0, middle + half if successes < trials else 1.0


def binomial_tail(events: int, trials: int, rate: float) -> float:
    """Return P(X <= events) for a binomial X, or 1 if `events` is at or above the mean."""
    if events >= trials * rate:
        return 1.0
    log_c = math.lgamma(trials + 1) - math.lgamma(events + 1) - math.lgamma(trials - events + 1)
    total = term = math.exp(log_c + events * math.log(rate) + (trials - events) * math.log1p(-rate))
    for count in range(events, 0, -1):  # The terms only shrink, so the sum can stop early.
        term *= count / (trials - count + 1) * (1 - rate) / rate
        total += term
        if term <= total * 1e-12:
            break
    return total


def sign_test(wins: int, losses: int) -> float:
    """Return the two-sided p-value for "neither side is better" (the exact McNemar test)."""
    return min(1.0, 2 * binomial_tail(min(wins, losses), wins + losses, 0.5))


def percentile(histogram: Mapping[float, int], share: float) -> float | None:
    """Return the smallest value that `share` of a histogram's values do not exceed."""
    values, rank = sorted(histogram), share * sum(histogram.values())
    cumulative = accumulate(histogram[value] for value in values)
    return next((v for v, seen in zip(values, cumulative, strict=True) if seen >= rank), None)

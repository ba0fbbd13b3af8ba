"""Confidence intervals, binomial tails and percentiles."""

import math
from collections.abc import Mapping
from itertools import accumulate

SIGNIFICANCE = 0.05
_Z_95 = 1.959964


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a proportion. It holds for few trials and for shares near 0 or 1."""
    share, spread = successes / trials, _Z_95**2 / trials
    middle = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return middle - half if successes else 0.0, middle + half if successes < trials else 1.0


def binomial_tail(events: int, trials: int, rate: float) -> float:
    """P(X <= events) for a binomial X, or 1 if `events` is at or above the expected count."""
    if events >= trials * rate:
        return 1.0
    log_c = math.lgamma(trials + 1) - math.lgamma(events + 1) - math.lgamma(trials - events + 1)
    total = term = math.exp(log_c + events * math.log(rate) + (trials - events) * math.log1p(-rate))
    for count in range(events, 0, -1):
        term *= count / (trials - count + 1) * (1 - rate) / rate
        total += term
        if term <= total * 1e-12:
            break
    return total


def sign_test(wins: int, losses: int) -> float:
    """The chance of a split at least this uneven if neither side is better (exact McNemar)."""
    return min(1.0, 2 * binomial_tail(min(wins, losses), wins + losses, 0.5))


def percentile(histogram: Mapping[float, int], share: float) -> float | None:
    """The smallest value that `share` of a histogram's values do not exceed."""
    values, rank = sorted(histogram), share * sum(histogram.values())
    cumulative = accumulate(histogram[value] for value in values)
    return next((v for v, seen in zip(values, cumulative, strict=True) if seen >= rank), None)

"""Shares with their uncertainty, and percentiles of counted values."""

import math
from collections.abc import Mapping
from itertools import accumulate

_Z_95 = 1.959964


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a share. It stays honest for few trials and shares near 0 or 1."""
    share, spread = successes / trials, _Z_95**2 / trials
    middle = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return middle - half if successes else 0.0, middle + half if successes < trials else 1.0


def binomial_tail(events: int, trials: int, rate: float) -> float:
    """The chance of at most this many events, or 1 if that is not fewer than expected."""
    if events >= trials * rate:
        return 1.0
    ways = math.lgamma(trials + 1) - math.lgamma(events + 1) - math.lgamma(trials - events + 1)
    total = term = math.exp(ways + events * math.log(rate) + (trials - events) * math.log1p(-rate))
    for count in range(events, 0, -1):
        term *= count / (trials - count + 1) * (1 - rate) / rate
        total += term
        if term <= total * 1e-12:
            break
    return total


def percentile(counted: Mapping[float, int], share: float) -> float | None:
    """The least value that this share of all the values do not exceed."""
    values, wanted = sorted(counted), share * sum(counted.values())
    running = accumulate(counted[value] for value in values)
    return next((v for v, seen in zip(values, running, strict=True) if seen >= wanted), None)

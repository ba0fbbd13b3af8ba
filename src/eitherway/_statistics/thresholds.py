"""Finds the lowest score above which answers differ from the model's no more often than a limit.

Thresholds are tried from the highest down, each by an exact binomial test. Fixed-sequence testing,
which stops at the first failure, needs no correction for multiple tests. But the highest thresholds
have few answers and can fail by bad luck, so `RISK` is split among a few starting points, and a run
of passes carries its part on to the next start (Wiens's fallback procedure).
"""

import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_FLOOR, Decimal
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from eitherway._statistics.intervals import binomial_tail
from eitherway._statistics.standing import RISK

_MAX_THRESHOLDS = 500
_MAX_STARTS, _START_RATIO = 4, 4


class Point(NamedTuple):
    threshold: float
    compared: int  # Answers with a score at or above the threshold.
    differed: int


def curve_of(sample: Iterable[tuple[float, bool]]) -> list[Point]:
    """Count disagreements at each threshold, highest first, from (score, agreed) pairs."""
    ranked = sorted(sample, key=itemgetter(0), reverse=True)
    step = len(ranked) / _MAX_THRESHOLDS
    points: list[Point] = []
    compared = differed = 0
    for score, ties in groupby(ranked, key=itemgetter(0)):
        agreements = [agrees for _, agrees in ties]
        compared, differed = compared + len(agreements), differed + agreements.count(False)
        is_last = compared == len(ranked)
        if is_last or compared >= (points[-1].compared if points else 0) + step:
            next_lower = -math.inf if is_last else ranked[compared][0]
            points.append(Point(_round_down(score, next_lower), compared, differed))
    return points


def lowest_safe(curve: Sequence[Point], limit: float) -> Point | None:
    """Find the lowest threshold within `limit`, with a chance of error of at most `RISK`."""
    starts = _starts(curve[-1].compared if curve else 0, limit)
    risk_per_start, risk, lowest = RISK / len(starts), 0.0, None
    for point in curve:
        while starts and point.compared >= starts[-1]:
            starts.pop()
            risk += risk_per_start
        if risk and binomial_tail(point.differed, point.compared, limit) <= risk:
            lowest = point
        else:
            risk = 0.0  # A failure uses up the risk, so nothing passes until the next start.
    return lowest


def min_sample_size(limit: float, risk: float = RISK) -> int:
    """Return the fewest comparisons that prove `limit` if all of them agree."""
    return math.ceil(math.log(risk) / math.log1p(-limit))


def _starts(compared: int, limit: float) -> list[int]:
    """Return the sample size at each starting point, largest first."""
    # The test is valid only if these do not depend on which answers agreed.
    starts = [compared * 2 // 3 // _START_RATIO**step for step in range(_MAX_STARTS)]
    usable = [n for count, n in enumerate(starts, 1) if n >= min_sample_size(limit, RISK / count)]
    return usable or [min_sample_size(limit)]


def _round_down(score: float, next_lower: float) -> float:
    """Round a score down to the fewest digits, two at least, that still exclude `next_lower`."""
    exact = Decimal(repr(score))
    for digits in range(2, 17):
        unit = Decimal(1).scaleb(exact.adjusted() - digits + 1)
        if (rounded := float(exact.quantize(unit, ROUND_FLOOR))) > next_lower:
            return rounded
    return score

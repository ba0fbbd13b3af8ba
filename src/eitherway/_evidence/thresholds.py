"""The lowest score above which answers differ from the model's no more often than a limit.

Thresholds are tried from the top down, each by an exact binomial test. Testing in a fixed order
until the first failure spends the risk only once. But the first thresholds have few answers above
them and can fail by bad luck, so the risk is shared among a few starts, and a run of passes carries
its share on to the next (Wiens's fallback procedure).
"""

import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_FLOOR, Decimal
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from eitherway._evidence.statistics import binomial_tail
from eitherway._standing import RISK

_MOST_TRIED = 500
_MOST_STARTS, _BETWEEN_STARTS = 4, 4


class Point(NamedTuple):
    threshold: float
    compared: int
    """The answers with a score at or above it."""
    differed: int


def curve_of(sample: Iterable[tuple[float, bool]]) -> list[Point]:
    """From scores and whether each answer agreed. The highest threshold comes first."""
    ranked = sorted(sample, key=itemgetter(0), reverse=True)
    step = len(ranked) / _MOST_TRIED
    points: list[Point] = []
    compared = differed = 0
    for score, ties in groupby(ranked, key=itemgetter(0)):
        agreements = [agrees for _, agrees in ties]
        compared, differed = compared + len(agreements), differed + agreements.count(False)
        is_last = compared == len(ranked)
        if is_last or compared >= (points[-1].compared if points else 0) + step:
            next_lower = -math.inf if is_last else ranked[compared][0]
            points.append(Point(_shortened(score, next_lower), compared, differed))
    return points


def lowest_safe(curve: Sequence[Point], limit: float) -> Point | None:
    """The chance that the point returned is past the limit is at most `RISK`."""
    starts = _starts(curve[-1].compared if curve else 0, limit)
    share, risk, lowest = RISK / len(starts), 0.0, None
    for point in curve:
        while starts and point.compared >= starts[-1]:
            starts.pop()
            risk += share
        if risk and binomial_tail(point.differed, point.compared, limit) <= risk:
            lowest = point
        else:
            risk = 0.0
    return lowest


def fewest_needed(limit: float, risk: float = RISK) -> int:
    """With fewer comparisons than this, even no difference at all proves nothing."""
    return math.ceil(math.log(risk) / math.log1p(-limit))


def _starts(compared: int, limit: float) -> list[int]:
    """How many answers are above each start, the most first. Agreement plays no part in it."""
    starts = [compared * 2 // 3 // _BETWEEN_STARTS**step for step in range(_MOST_STARTS)]
    passable = [n for count, n in enumerate(starts, 1) if n >= fewest_needed(limit, RISK / count)]
    return passable or [fewest_needed(limit)]


def _shortened(score: float, next_lower: float) -> float:
    """The score, rounded down to the fewest digits that leave the next one out. Two at least."""
    exact = Decimal(repr(score))
    for digits in range(2, 17):
        unit = Decimal(1).scaleb(exact.adjusted() - digits + 1)
        if (rounded := float(exact.quantize(unit, ROUND_FLOOR))) > next_lower:
            return rounded
    return score

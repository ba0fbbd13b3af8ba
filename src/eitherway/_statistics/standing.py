"""Decides whether a rule may skip the model, from its comparisons with the model.

While a rule asks the model, a sequential test looks for proof that it differs less often than the
limit. While it skips, a drift detector looks for a rise past the limit. Each change of standing
resets the counts.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

from eitherway._base.vocabulary import Reason, Trust

RISK = 0.05
"""The chance that a rule at or over the limit ever passes the test."""

USUAL_AUDIT, USUAL_LIMIT = 0.05, 0.05

# The test averages the likelihood ratios of these shares of the limit against the limit itself.
# That is a supermartingale for any rule at or over the limit, so by Ville's inequality it reaches
# 1 / RISK with a chance of at most RISK, however often it is looked at.
_LOWER_RATES = (0.0, 0.2, 0.4, 0.6, 0.8, 0.9)

# The detector is two CUSUMs, for these multiples of the limit's odds: a slow drift and a jump.
_HIGHER_ODDS = (2.0, 5.0)
_CUSUM_THRESHOLD = math.log(250)


class Tally(NamedTuple):
    compared: int = 0
    differed: int = 0

    def plus(self, agrees: bool) -> "Tally":
        return Tally(self.compared + 1, self.differed + (not agrees))


class Standing(NamedTuple):
    skips: bool
    tally: Tally = Tally()
    """The comparisons since the standing last changed."""
    runs: tuple[Tally, ...] = (Tally(),) * len(_HIGHER_ODDS)
    """For each CUSUM, the comparisons since it last stood at zero."""


def first_standing(trust: Trust) -> Standing:
    return Standing(skips=trust == "sure")


def name_of(trust: Trust, skips: bool) -> Reason:
    """Return a standing's name, which is also the reason that its calls give."""
    if trust == "sure":
        return "sure" if skips else "demoted"
    return "earned" if skips else "unsure"


def update_standing(
    standing: Standing, agrees: bool, limit: float
) -> tuple[Standing, Tally | None]:
    """Add one comparison. Return the new standing, and the evidence if `skips` has changed."""
    tally = standing.tally.plus(agrees)
    if not standing.skips:
        if _test_progress(tally, limit) >= 1:
            return Standing(skips=True), tally
        return Standing(False, tally), None
    runs = []
    for run, odds in zip(standing.runs, _HIGHER_ODDS, strict=True):
        height = _cusum_progress(run := run.plus(agrees), limit, odds)
        if height >= 1:
            return Standing(skips=False), run
        runs.append(run if height > 0 else Tally())  # A CUSUM restarts when it falls to zero.
    return Standing(True, tally, tuple(runs)), None


def progress(standing: Standing, limit: float) -> float:
    """Return how close the standing is to changing, from 0 to 1."""
    if not standing.skips:
        return max(0.0, _test_progress(standing.tally, limit))
    runs = zip(standing.runs, _HIGHER_ODDS, strict=True)
    return max(_cusum_progress(run, limit, odds) for run, odds in runs)


def agreements_needed(tally: Tally, limit: float) -> int:
    """Return the fewest further agreements with which a rule would earn the right to skip."""

    def passes(more: int) -> bool:
        return _test_progress(Tally(tally.compared + more, tally.differed), limit) >= 1

    return bisect_left(range(2**62), True, key=passes)


def _test_progress(tally: Tally, limit: float) -> float:
    ratios = [_log_ratio(tally, limit * share, limit) for share in _LOWER_RATES]
    largest = max(ratios)  # Taken out before `exp`, which would otherwise overflow.
    mean = sum(math.exp(ratio - largest) for ratio in ratios) / len(ratios)
    return (largest + math.log(mean)) / -math.log(RISK)


def _cusum_progress(run: Tally, limit: float, odds: float) -> float:
    rate = limit * odds / (1 - limit + limit * odds)
    return _log_ratio(run, rate, limit) / _CUSUM_THRESHOLD


def _log_ratio(tally: Tally, rate: float, limit: float) -> float:
    """Return the log likelihood ratio of the tally, for a disagreement of `rate` over `limit`."""
    compared, differed = tally
    for_agreeing = (compared - differed) * (math.log1p(-rate) - math.log1p(-limit))
    if not differed:
        return for_agreeing
    return for_agreeing + differed * math.log(rate / limit) if rate else -math.inf

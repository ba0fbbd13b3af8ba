"""What one set says of the one-rep max, and which sets are typos."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

from eitherway.apps.coach._training.barbell import MAX_KG
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.programme import Estimate

_EPLEY_REPS = 30
MAX_REPS = 12  # Past this, a set measures endurance.
_NEARBY_DAYS = 5  # Training days on each side.
_REPEAT_RATIO = 0.95  # A set within this share of the day's best counts as a repeat of it.
_TYPO_RATIO, _REPEATED_TYPO_RATIO = 2.0, 7.0


def estimate(done: LoggedSet, chart: Sequence[float]) -> float:
    """Estimate the max from the RPE chart if it covers the set, and otherwise by Epley."""
    if done.rpe and done.reps and (index := done.reps + 10 - done.rpe - 1) <= len(chart) - 1:
        below, above = chart[math.floor(index)], chart[math.ceil(index)]
        return done.weight_kg / (below + (above - below) * (index % 1))
    return done.weight_kg / share_of_max(done.reps)


def share_of_max(reps: int) -> float:
    """The share of the max that can be lifted this many times, by Epley. A single is the max."""
    return 1.0 if reps == 1 else 1 / (1 + reps / _EPLEY_REPS)


def most_for_reps(reps: int, chart: Sequence[float]) -> float:
    """The share of the max that can be lifted this many times at RPE 10."""
    return chart[reps - 1] if reps <= len(chart) else min(chart[-1], share_of_max(reps))


def without_typos(sets: Sequence[LoggedSet], table: Estimate) -> list[LoggedSet]:
    """Keep those of one exercise's ordered working sets whose weight can be believed."""
    loaded = [done for done in sets if 0 < done.weight_kg <= MAX_KG]
    implied: dict[date, list[float]] = defaultdict(list)
    for done in filter(_is_measure, loaded):
        # A day that the coach made light must not make the others look like typos.
        implied[done.at.date()].append(max(estimate(done, table.chart), done.planned_max_kg or 0))
    limits = ceilings(implied, table.outlier)
    return [
        s for s in loaded if not _is_measure(s) or estimate(s, table.chart) <= limits[s.at.date()]
    ]


def _is_measure(done: LoggedSet) -> bool:
    return 0 < done.reps <= MAX_REPS


def ceilings(by_day: Mapping[date, Sequence[float]], outlier: float) -> dict[date, float]:
    """Find each day's highest plausible value, judging by the training days around it.

    A repeated set is seldom a typo, so it gets more leeway.
    """
    peaks = [*map(max, by_day.values())]
    limits = {}
    for index, (day, values) in enumerate(by_day.items()):
        before = peaks[max(0, index - _NEARBY_DAYS) : index]
        nearby = before + peaks[index + 1 : index + 1 + _NEARBY_DAYS]
        is_repeated = sum(value >= peaks[index] * _REPEAT_RATIO for value in values) > 1
        leeway = max(outlier, _TYPO_RATIO) if is_repeated else outlier
        limits[day] = _ceiling(nearby, leeway) if nearby else _ceiling_of_only_day(values)
    return limits


def heaviest_typo(sets: Sequence[LoggedSet], max_kg: float, table: Estimate) -> LoggedSet | None:
    """Find the heaviest recent set that would have raised the max, but looks like a typo."""
    believed = set(without_typos(sets, table))
    recent = [s for s in sets if (sets[-1].at - s.at).days < table.days and _is_measure(s)]
    higher = [s for s in recent if s not in believed and estimate(s, table.chart) > max_kg]
    return max(higher, key=lambda done: done.weight_kg, default=None)


def _ceiling(nearby: list[float], outlier: float) -> float:
    """Use the second best of three or more days, so that two typos cannot support each other."""
    return sorted(nearby)[-2 if len(nearby) >= 3 else -1] * outlier


def _ceiling_of_only_day(values: Sequence[float]) -> float:
    """A day's sets may climb from the empty bar, so only a very large jump is a typo."""
    *lower, top = sorted(values)
    below = max((value for value in lower if value < top), default=top)
    return below if top > below * (_REPEATED_TYPO_RATIO if top in lower else _TYPO_RATIO) else top

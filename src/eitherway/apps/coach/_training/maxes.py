"""The one-rep max, estimated from working sets."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from eitherway.apps.coach._training.barbell import MAX_KG
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.programme import Estimate

_EPLEY_REPS = 30
MAX_REPS = 12  # Past this, a set measures endurance.
_NEARBY_DAYS = 5  # Training days on each side.
_REPEAT_RATIO = 0.95  # A set within this share of the day's best counts as a repeat of it.
_TYPO_RATIO, _REPEATED_TYPO_RATIO = 2.0, 7.0


class Best(NamedTuple):
    """A day's best estimate, and the set that gave it."""

    kg: float
    done: LoggedSet

    @property
    def is_upheld(self) -> bool:
        return self.kg == self.done.upheld_max_kg


def estimate(done: LoggedSet, chart: Sequence[float]) -> float:
    """Estimate the max from the RPE chart if it covers the set, and otherwise by Epley."""
    if done.rpe and (index := done.reps + 10 - done.rpe - 1) <= len(chart) - 1:
        below, above = chart[math.floor(index)], chart[math.ceil(index)]
        return done.weight_kg / (below + (above - below) * (index % 1))
    return done.weight_kg / share_of_max(done.reps)


def share_of_max(reps: int) -> float:
    """The share of the max that can be lifted this many times, by Epley. A single is the max."""
    return 1.0 if reps == 1 else 1 / (1 + reps / _EPLEY_REPS)


def daily_bests(sets: Iterable[LoggedSet], table: Estimate) -> dict[date, Best]:
    """Find each day's best estimate in one exercise's ordered working sets, ignoring typos."""
    by_day: dict[date, list[Best]] = defaultdict(list)
    for done in sets:
        if 0 < done.weight_kg <= MAX_KG and done.reps <= MAX_REPS:
            by_day[done.at.date()].append(Best(estimate(done, table.chart), done))
    # A day that the coach made light must not make the others look like typos.
    implied = {
        day: [max(b.kg, b.done.upheld_max_kg or 0) for b in found] for day, found in by_day.items()
    }
    limits = ceilings(implied, table.outlier)
    plausible = {day: [b for b in found if b.kg <= limits[day]] for day, found in by_day.items()}
    return {day: max(found, key=lambda best: best.kg) for day, found in plausible.items() if found}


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


def recent_max(sets: Sequence[LoggedSet], table: Estimate) -> Best | None:
    """Find the best estimate in the window that ends at the last workout, however long ago.

    The coach asks for less than a lifter can do, so a max estimated from its sets alone would sink
    every cycle. So its last workout, if done in full, upholds the max that it was planned from.
    """
    bests = daily_bests(sets, table)
    last = max((done.at.date() for done in sets if done.weight_kg > 0), default=date.min)
    recent = [best for day, best in bests.items() if (last - day).days < table.days]
    planned = [s for s in sets if s.workout_id and (last - s.at.date()).days < table.days]
    latest = [done for done in planned if done.workout_id == planned[-1].workout_id]
    if upheld := min((done.upheld_max_kg or 0 for done in latest), default=0):
        recent.append(Best(upheld, latest[-1]))
    return max(recent, key=lambda best: best.kg, default=None)


def heaviest_typo(sets: Sequence[LoggedSet], best: Best, table: Estimate) -> LoggedSet | None:
    """Find the heaviest recent set that would have beaten `best`, but looks like a typo."""
    recent = [s for s in sets if (sets[-1].at - s.at).days < table.days and s.reps <= MAX_REPS]
    higher = [done for done in recent if estimate(done, table.chart) > best.kg]
    return max(higher, key=lambda done: done.weight_kg, default=None)


def _ceiling(nearby: list[float], outlier: float) -> float:
    """Use the second best of three or more days, so that two typos cannot support each other."""
    return sorted(nearby)[-2 if len(nearby) >= 3 else -1] * outlier


def _ceiling_of_only_day(values: Sequence[float]) -> float:
    """A day's sets may climb from the empty bar, so only a very large jump is a typo."""
    *lower, top = sorted(values)
    below = max((value for value in lower if value < top), default=top)
    return below if top > below * (_REPEATED_TYPO_RATIO if top in lower else _TYPO_RATIO) else top

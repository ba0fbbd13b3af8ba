"""The one-rep max, estimated from working sets."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from eitherway.apps.coach._training.barbell import HEAVIEST_KG
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.programme import Estimate

_EPLEY_REPS = 30
MOST_REPS = 12  # Past this, a set measures endurance.
_NEARBY_DAYS = 5  # Training days on each side.
_ALIKE = 0.95
_LEAP, _LEAP_FROM_THE_BAR = 2.0, 7.0


class Best(NamedTuple):
    """A day's best estimate, and the set that gave it."""

    kg: float
    done: LoggedSet

    @property
    def is_upheld(self) -> bool:
        return self.kg == self.done.upheld_max_kg


def estimate(done: LoggedSet, chart: Sequence[float]) -> float:
    """By the chart where the set has an RPE that it covers, and otherwise by Epley."""
    if done.rpe and (place := done.reps + 10 - done.rpe - 1) <= len(chart) - 1:
        below, above = chart[math.floor(place)], chart[math.ceil(place)]
        return done.weight_kg / (below + (above - below) * (place % 1))
    return done.weight_kg / share_for(done.reps)


def share_for(reps: int) -> float:
    """The share of the max that can be lifted this many times, by Epley. A single is the max."""
    return 1.0 if reps == 1 else 1 / (1 + reps / _EPLEY_REPS)


def daily_bests(sets: Iterable[LoggedSet], table: Estimate) -> dict[date, Best]:
    """From one exercise's working sets, in order, with slips left out."""
    by_day: dict[date, list[Best]] = defaultdict(list)
    for done in sets:
        if 0 < done.weight_kg <= HEAVIEST_KG and done.reps <= MOST_REPS:
            by_day[done.at.date()].append(Best(estimate(done, table.chart), done))
    # A day that the coach made light must not make the others look like slips.
    claimed = {
        day: [max(b.kg, b.done.upheld_max_kg or 0) for b in found] for day, found in by_day.items()
    }
    most = ceilings(claimed, table.outlier)
    believed = {day: [b for b in found if b.kg <= most[day]] for day, found in by_day.items()}
    return {day: max(found, key=lambda best: best.kg) for day, found in believed.items() if found}


def ceilings(by_day: Mapping[date, Sequence[float]], outlier: float) -> dict[date, float]:
    """The most that can be believed of each day, going by the training days around it.

    A set that was done again is seldom a slip, and gets more leeway.
    """
    tops = [*map(max, by_day.values())]
    most = {}
    for place, (day, values) in enumerate(by_day.items()):
        before = tops[max(0, place - _NEARBY_DAYS) : place]
        nearby = before + tops[place + 1 : place + 1 + _NEARBY_DAYS]
        is_repeated = sum(value >= tops[place] * _ALIKE for value in values) > 1
        leeway = max(outlier, _LEAP) if is_repeated else outlier
        most[day] = _believable(nearby, leeway) if nearby else _believable_alone(values)
    return most


def recent_max(sets: Sequence[LoggedSet], table: Estimate) -> Best | None:
    """The best in the days up to the last workout. A break since then is the formula's business.

    The coach asks for less than a lifter can do, so by its sets alone the max would sink cycle
    after cycle. Its last workout, if done in full, upholds the max that it was planned from.
    """
    bests = daily_bests(sets, table)
    last = max((done.at.date() for done in sets if done.weight_kg > 0), default=date.min)
    recent = [best for day, best in bests.items() if (last - day).days < table.days]
    planned = [s for s in sets if s.workout_id and (last - s.at.date()).days < table.days]
    latest = [done for done in planned if done.workout_id == planned[-1].workout_id]
    if upheld := min((done.upheld_max_kg or 0 for done in latest), default=0):
        recent.append(Best(upheld, latest[-1]))
    return max(recent, key=lambda best: best.kg, default=None)


def heaviest_slip(sets: Sequence[LoggedSet], best: Best, table: Estimate) -> LoggedSet | None:
    """The set that would have given a higher max than this, had it been believed."""
    recent = [s for s in sets if (sets[-1].at - s.at).days < table.days and s.reps <= MOST_REPS]
    higher = [done for done in recent if estimate(done, table.chart) > best.kg]
    return max(higher, key=lambda done: done.weight_kg, default=None)


def _believable(nearby: list[float], outlier: float) -> float:
    """With enough days the best is passed over, so that two slips cannot vouch for each other."""
    return sorted(nearby)[-2 if len(nearby) >= 3 else -1] * outlier


def _believable_alone(values: Sequence[float]) -> float:
    """One day's sets may climb from the empty bar, so only a leap is a slip."""
    *lower, top = sorted(values)
    below = max((value for value in lower if value < top), default=top)
    return below if top > below * (_LEAP_FROM_THE_BAR if top in lower else _LEAP) else top

"""The one-rep max, estimated from working sets."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from eitherway.apps.coach._training.barbell import HEAVIEST_KG
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.programme import Estimate

_EPLEY_REPS = 30
_MOST_REPS = 12  # Past this, a set measures endurance.
_NEARBY_DAYS = 5  # Training days on each side.
_LONE_OUTLIER = 2.0


class Best(NamedTuple):
    """A day's best estimate, and the set that gave it."""

    kg: float
    done: LoggedSet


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
        if 0 < done.weight_kg <= HEAVIEST_KG and done.reps <= _MOST_REPS:
            by_day[done.at.date()].append(Best(estimate(done, table.chart), done))
    tops = [max(best.kg for best in day) for day in by_day.values()]
    bests = {}
    for place, (day, found) in enumerate(by_day.items()):
        nearby = (
            tops[max(0, place - _NEARBY_DAYS) : place] + tops[place + 1 : place + 1 + _NEARBY_DAYS]
        )
        most = _believable(nearby, table.outlier) if nearby else _believable_alone(found)
        if believed := [best for best in found if best.kg <= most]:
            bests[day] = max(believed, key=lambda best: best.kg)
    return bests


def recent_max(sets: Iterable[LoggedSet], table: Estimate) -> Best | None:
    """The best in the days up to the last workout. A break since then is the formula's business."""
    recent, earlier = _split(daily_bests(sets, table), table.days)
    candidates = list(recent.values())
    # The light sets that the coach itself asked for after a break say little about the max.
    if len(recent) < table.workouts_back and all(best.done.workout_id for best in candidates):
        before = _split(earlier, table.days)[0].values()
        candidates += [Best(best.kg * table.after_break, best.done) for best in before]
    return max(candidates, key=lambda best: best.kg, default=None)


def _split(bests: dict[date, Best], days: int) -> tuple[dict[date, Best], dict[date, Best]]:
    last = max(bests, default=date.min)
    recent = {day: best for day, best in bests.items() if (last - day).days < days}
    return recent, {day: best for day, best in bests.items() if day not in recent}


def _believable(nearby: list[float], outlier: float) -> float:
    """With enough days the best is passed over, so that two slips cannot vouch for each other."""
    return sorted(nearby)[-2 if len(nearby) >= 4 else -1] * outlier


def _believable_alone(found: list[Best]) -> float:
    """One day's sets may climb from the empty bar, so only a leap at the top is a slip."""
    *lower, top = sorted(best.kg for best in found)
    return lower[-1] if lower and top > lower[-1] * _LONE_OUTLIER else top

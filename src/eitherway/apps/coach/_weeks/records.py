"""Personal records, week by week."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby
from typing import Literal, NamedTuple

from eitherway.apps.coach._training.evidence import Max
from eitherway.apps.coach._training.exercises import identity, is_assisted
from eitherway.apps.coach._training.history import LoggedSet, monday_of
from eitherway.apps.coach._training.maxes import ceilings
from eitherway.apps.coach._training.programme import Estimate
from eitherway.apps.coach._training.terms import LIFTS, Lift
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._weeks.sports import is_too_fast, sport_of

Kind = Literal["weight", "estimated_max", "reps", "distance", "assistance"]
Measure = Callable[[LoggedSet], float]

_REPS_OUTLIER = 5.0  # A set to failure is far above the days around it, and is not a typo.
_ASSISTANCE_OUTLIER = 3.0
_MIN_GAIN = 1.002  # The same weight, typed in the other unit, is not a record.


class Record(Value):
    exercise: str
    kind: Kind
    value: float  # In kg, reps or metres.
    previous: float
    reps: int


class RecordsAndTypos(NamedTuple):
    records: dict[date, list[Record]]
    typo_weeks: set[date]


def records_by_week(
    sets: Sequence[LoggedSet], maxes: Mapping[Lift, Mapping[date, Max]], table: Estimate
) -> RecordsAndTypos:
    """Find each week's records. A suspected typo sets none, but later sets must still beat it."""
    found = RecordsAndTypos(defaultdict(list), set())
    for key, group in _by_exercise(sets).items():
        for kind, measure, outlier in _measures(key, group, table):
            to_beat = 0.0
            for monday, value, done, is_plausible in _weekly_bests(group, measure, outlier):
                if not is_plausible and kind == "weight":
                    found.typo_weeks.add(monday)
                if is_plausible and not is_too_fast(done) and 0 < to_beat * _MIN_GAIN < value:
                    name = key if key in LIFTS else sport_of(done) or done.exercise
                    new, old = (
                        (1 / value, 1 / to_beat) if kind == "assistance" else (value, to_beat)
                    )
                    record = Record(
                        exercise=name,
                        kind=kind,
                        value=round(new, 3),
                        previous=round(old, 3),
                        reps=done.reps,
                    )
                    found.records[monday].append(record)
                to_beat = max(to_beat, value)
    for lift, by_day in maxes.items():
        for monday, record in _best_estimates(lift, by_day):
            found.records[monday].append(record)
    return found


def _best_estimates(lift: Lift, by_day: Mapping[date, Max]) -> Iterator[tuple[date, Record]]:
    """Yield the weeks in which a set took the estimate to a new height, where it then stayed."""
    highest = 0.0
    for monday, days in groupby(sorted(by_day), key=monday_of):
        week = [by_day[day] for day in days]
        to_beat = max([highest, *(one.kg for one in week if one.cause in ("typed", "planned"))])
        highest, last = max(highest, *(one.kg for one in week)), week[-1]
        if last.done and last.kg == highest and 0 < to_beat * _MIN_GAIN < last.kg:
            figures = {"value": round(last.kg, 3), "previous": round(to_beat, 3)}
            yield (
                monday,
                Record(exercise=lift, kind="estimated_max", reps=last.done.reps, **figures),
            )


def _by_exercise(sets: Sequence[LoggedSet]) -> dict[str, list[LoggedSet]]:
    """Group sets by exercise or sport, merging one workout's intervals into one run or ride."""
    by_exercise: dict[str, list[LoggedSet]] = defaultdict(list)
    for done in sets:
        if sport := sport_of(done):
            group = by_exercise[sport]
            if group and group[-1].at == done.at:
                leg = group.pop()
                done = done._replace(
                    metres=done.metres + leg.metres, seconds=done.seconds + leg.seconds
                )
            group.append(done)
        elif done.reps and not done.warmup:
            by_exercise[identity(done.exercise)].append(done)
    return by_exercise


def _measures(
    key: str, group: list[LoggedSet], table: Estimate
) -> Iterator[tuple[Kind, Measure, float]]:
    if sport_of(group[0]):
        yield "distance", lambda done: done.metres, math.inf
        return
    if is_assisted(group[0].exercise) or all(done.weight_kg < 0 for done in group):
        # Less help is better, so its inverse is what has to grow.
        yield "assistance", lambda s: s.weight_kg and 1 / abs(s.weight_kg), _ASSISTANCE_OUTLIER
        return
    yield "weight", lambda done: done.weight_kg, table.outlier
    # A bodyweight exercise. Later sets with added weight count too.
    if key not in LIFTS and not group[0].weight_kg:
        yield "reps", lambda done: done.reps, _REPS_OUTLIER


def _weekly_bests(
    sets: list[LoggedSet], measure: Measure, outlier: float
) -> Iterator[tuple[date, float, LoggedSet, bool]]:
    by_day: dict[date, list[tuple[float, LoggedSet]]] = defaultdict(list)
    for done in sets:
        if (value := measure(done)) > 0:
            by_day[done.at.date()].append((value, done))
    limits = ceilings({day: [v for v, _ in found] for day, found in by_day.items()}, outlier)
    for monday, days in groupby(by_day, key=monday_of):
        value, done = max(
            (pair for day in days for pair in by_day[day]), key=lambda pair: (pair[0], pair[1].reps)
        )
        yield monday, value, done, value <= limits[done.at.date()]

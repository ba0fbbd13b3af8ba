"""Personal records, week by week."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import Literal, NamedTuple

from eitherway.apps.coach._training.exercises import identity, is_assisted
from eitherway.apps.coach._training.history import LoggedSet, monday_of
from eitherway.apps.coach._training.maxes import MOST_REPS, ceilings, estimate
from eitherway.apps.coach._training.programme import Estimate
from eitherway.apps.coach._training.terms import LIFTS
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._weeks.sports import is_too_fast, sport_of

Kind = Literal["weight", "estimated_max", "reps", "distance"]
Measure = Callable[[LoggedSet], float]

_OUTLIER_OF_REPS = 5.0  # A set to failure is far above the days around it, and no slip.
_LEAST_GAIN = 1.002  # The same weight, typed in the other unit, is no record.


class Record(Value):
    exercise: str
    kind: Kind
    value: float
    """In kg, reps or metres."""
    previous: float
    reps: int


class Findings(NamedTuple):
    records: dict[date, list[Record]]
    slips: set[date]
    """The weeks that hold a weight which may have been mistyped."""


def records_by_week(sets: Sequence[LoggedSet], table: Estimate) -> Findings:
    """A suspected slip is never a record, yet a record must beat it: it may have been real."""
    found = Findings(defaultdict(list), set())
    for key, own in _by_exercise(sets).items():
        for kind, measure, outlier in _measures(key, own, table):
            to_beat = 0.0
            for monday, value, done, is_believed in _weekly_bests(own, measure, outlier):
                if not is_believed and kind == "weight":
                    found.slips.add(monday)
                if is_believed and not is_too_fast(done) and 0 < to_beat * _LEAST_GAIN < value:
                    name = key if key in LIFTS else sport_of(done) or done.exercise
                    record = Record(
                        exercise=name, kind=kind, value=value, previous=to_beat, reps=done.reps
                    )
                    found.records[monday].append(record)
                to_beat = max(to_beat, value)
    return found


def _by_exercise(sets: Sequence[LoggedSet]) -> dict[str, list[LoggedSet]]:
    """The legs of one workout's run are one run."""
    by_exercise: dict[str, list[LoggedSet]] = defaultdict(list)
    for done in sets:
        if sport := sport_of(done):
            own = by_exercise[sport]
            if own and own[-1].at == done.at:
                leg = own.pop()
                done = done._replace(
                    metres=done.metres + leg.metres, seconds=done.seconds + leg.seconds
                )
            own.append(done)
        elif done.reps and not (done.warmup or is_assisted(done.exercise)):
            by_exercise[identity(done.exercise)].append(done)
    return by_exercise


def _measures(
    key: str, own: list[LoggedSet], table: Estimate
) -> Iterator[tuple[Kind, Measure, float]]:
    if sport_of(own[0]):
        yield "distance", lambda done: done.metres, math.inf
        return
    yield "weight", lambda done: done.weight_kg, table.outlier
    if key in LIFTS:
        yield (
            "estimated_max",
            lambda s: estimate(s, table.chart) * (s.reps <= MOST_REPS),
            table.outlier,
        )
    elif not own[0].weight_kg:  # With weight added, as many reps are at least as good.
        yield "reps", lambda done: done.reps, _OUTLIER_OF_REPS


def _weekly_bests(
    sets: list[LoggedSet], measure: Measure, outlier: float
) -> Iterator[tuple[date, float, LoggedSet, bool]]:
    by_day: dict[date, list[tuple[float, LoggedSet]]] = defaultdict(list)
    for done in sets:
        if (value := measure(done)) > 0:
            by_day[done.at.date()].append((value, done))
    most = ceilings({day: [v for v, _ in found] for day, found in by_day.items()}, outlier)
    for monday, days in groupby(by_day, key=monday_of):
        value, done = max(
            (one for day in days for one in by_day[day]), key=lambda one: (one[0], one[1].reps)
        )
        yield monday, round(value, 3), done, value <= most[done.at.date()]

"""Personal records, week by week."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import Literal

from eitherway.apps.coach._training.exercises import identity
from eitherway.apps.coach._training.history import LoggedSet, monday_of
from eitherway.apps.coach._training.maxes import MOST_REPS, ceilings, estimate
from eitherway.apps.coach._training.programme import Estimate
from eitherway.apps.coach._training.terms import LIFTS
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._weeks.sports import sport_of

Kind = Literal["weight", "estimated_max", "reps", "distance"]

# A marathon, or a set to failure, is far above the days around it and no slip.
_OUTLIER_OF_ENDURANCE = 5.0
# A set that may be a slip is never a record, yet a record must beat it. Past this it surely is one.
_DOUBT = 1.5
_LEAST_GAIN = 1.002  # The same weight, typed in the other unit, is no record.


class Record(Value):
    exercise: str
    kind: Kind
    value: float
    """In kg, reps or metres."""
    previous: float
    reps: int


def records_by_week(sets: Sequence[LoggedSet], table: Estimate) -> dict[date, list[Record]]:
    """`sets` are in order. An exercise's first week holds no record."""
    by_exercise: dict[str, list[LoggedSet]] = defaultdict(list)
    for done in sets:
        if not done.warmup and "assisted" not in identity(done.exercise):
            by_exercise[sport_of(done) or identity(done.exercise)].append(done)
    found: dict[date, list[Record]] = defaultdict(list)
    for key, own in by_exercise.items():
        for kind, measure, outlier in _measures(key, own, table):
            for monday, value, previous, done in _new_bests(own, measure, outlier):
                name = key if key in LIFTS else sport_of(done) or done.exercise
                found[monday].append(
                    Record(exercise=name, kind=kind, value=value, previous=previous, reps=done.reps)
                )
    return found


def _measures(
    key: str, own: list[LoggedSet], table: Estimate
) -> Iterator[tuple[Kind, Callable[[LoggedSet], float], float]]:
    if sport_of(own[0]):
        yield "distance", lambda done: done.metres, _OUTLIER_OF_ENDURANCE
    elif not any(done.weight_kg for done in own):
        yield "reps", lambda done: done.reps, _OUTLIER_OF_ENDURANCE
    else:
        yield "weight", lambda done: done.weight_kg if done.reps else 0, table.outlier
    if key in LIFTS:
        yield (
            "estimated_max",
            lambda done: estimate(done, table.chart) if 0 < done.reps <= MOST_REPS else 0,
            table.outlier,
        )


def _new_bests(
    sets: list[LoggedSet], measure: Callable[[LoggedSet], float], outlier: float
) -> Iterator[tuple[date, float, float, LoggedSet]]:
    by_day: dict[date, list[tuple[float, LoggedSet]]] = defaultdict(list)
    for done in sets:
        if (value := round(measure(done), 3)) > 0:
            by_day[done.at.date()].append((value, done))
    most = ceilings({day: [v for v, _ in found] for day, found in by_day.items()}, outlier)
    to_beat = 0.0
    for monday, days in groupby(by_day, key=monday_of):
        possible = [(v, done, d) for d in days for v, done in by_day[d] if v <= most[d] * _DOUBT]
        if possible:
            value, done, day = max(possible, key=lambda one: (one[0], one[1].reps))
            if 0 < to_beat * _LEAST_GAIN < value <= most[day]:
                yield monday, value, to_beat, done
            to_beat = max(to_beat, value)

"""Logged sets, and the signals that are computed from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from statistics import fmean
from typing import NamedTuple

from eitherway.apps.coach._training.exercises import identity
from eitherway.apps.coach._training.programme import Programme
from eitherway.apps.coach._training.terms import LIFTS, Muscle


class LoggedSet(NamedTuple):
    """One set, run or ride. A field that does not apply is 0."""

    at: datetime  # In the lifter's time: when it was ticked, or when its imported workout began.
    exercise: str
    weight_kg: float = 0.0
    reps: int = 0
    warmup: bool = False
    rpe: float | None = None
    metres: float = 0.0
    seconds: float = 0.0
    workout_id: str | None = None
    """This field and the rest are set only for a set that the coach planned."""
    target_rpe: float | None = None
    planned_kg: float | None = None
    planned_reps: int | None = None
    planned_sets: int | None = None
    planned_max_kg: float | None = None
    is_max_given: bool | None = None
    """Whether the lifter gave that max for this workout."""

    @property
    def is_failed(self) -> bool:
        """Whether not even one rep was made."""
        return not (self.reps or self.metres or self.seconds)

    @property
    def session(self) -> str | datetime:
        """What the sets of one workout share."""
        return self.workout_id or self.at


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def working_sets(sets: Iterable[LoggedSet], exercise: str) -> list[LoggedSet]:
    wanted = identity(exercise)
    tried = (done for done in sets if (done.reps or done.is_failed) and not done.warmup)
    return [done for done in tried if identity(done.exercise) == wanted]


def by_session(sets: Iterable[LoggedSet]) -> list[list[LoggedSet]]:
    """Group sets into workouts, in the order that those began."""
    sessions: dict[object, list[LoggedSet]] = defaultdict(list)
    for done in sets:
        sessions[done.session].append(done)
    return list(sessions.values())


def rpe_over_target(sets: Sequence[LoggedSet], todays_target: float | None) -> float | None:
    """How far RPE exceeded its target, on average over the last two rated workouts.

    An imported workout has no target, so it is compared with today's, and can only lighten today.
    """
    by_workout: dict[object, list[float]] = defaultdict(list)
    for done in sets:
        if done.rpe and done.target_rpe:
            by_workout[done.session].append(done.rpe - done.target_rpe)
        elif done.rpe and todays_target:
            by_workout[done.session].append(max(0, done.rpe - todays_target))
    last_two = list(by_workout.values())[-2:]
    return round(fmean(map(fmean, last_two)), 3) if len(last_two) == 2 else None


def sets_by_muscle(
    sets: Sequence[LoggedSet], day: date, programme: Programme
) -> dict[Muscle, float]:
    """Count the sets credited to each muscle since the Monday of `day`'s week."""
    this_week = [done for done in sets if done.at.date() >= monday_of(day)]
    credited: dict[Muscle, float] = defaultdict(float)
    for lift in LIFTS:
        done = len(working_sets(this_week, lift))
        for muscle, credit in programme.lift[lift].credit.items():
            credited[muscle] += done * credit
    return {muscle: round(amount, 3) for muscle, amount in credited.items() if amount}

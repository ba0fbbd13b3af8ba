"""Lays a workout out as rows to tick off, and turns a ticked row into a logged set."""

from collections.abc import Mapping
from datetime import datetime, time
from typing import NamedTuple

from pydantic import Field

from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.maxes import share_of_max
from eitherway.apps.coach._training.plan import PlannedSet
from eitherway.apps.coach._training.programme import Programme
from eitherway.apps.coach._training.terms import LIFT_NAMES
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._training.workout import Workout


class SetEntry(Value):
    weight: float = Field(ge=0, le=2000)
    reps: int = Field(ge=1, le=200)
    rpe: float | None = Field(None, ge=1, le=10)


class Row(NamedTuple):
    slot: str
    number: int
    planned: PlannedSet | None
    """None for a set that was ticked before the lifter switched to the formula's plan."""
    done: LoggedSet | None


class Part(NamedTuple):
    key: str
    title: str
    exercise: str
    rows: list[Row]


def parts_of(workout: Workout, ticked: Mapping[str, LoggedSet]) -> list[Part]:
    plan = workout.plan
    planned = [
        ("warmup", "Warm-up", LIFT_NAMES[plan.lift], plan.warmups),
        ("main", plan.lift.capitalize(), LIFT_NAMES[plan.lift], plan.main_sets),
        *(
            (f"accessory{n}", a.exercise, a.exercise, a.sets)
            for n, a in enumerate(plan.accessories, 1)
        ),
    ]
    parts = (Part(key, title, name, _rows(key, sets, ticked)) for key, title, name, sets in planned)
    return [part for part in parts if part.rows]


def to_logged_set(
    workout: Workout, part: Part, row: Row, entry: SetEntry, programme: Programme
) -> LoggedSet:
    in_full = row.planned and entry.weight >= row.planned.weight and entry.reps >= row.planned.reps
    return LoggedSet(
        at=datetime.combine(workout.day, time.min),
        exercise=part.exercise,
        weight_kg=workout.signals.barbell.in_kg(entry.weight),
        reps=entry.reps,
        warmup=part.key == "warmup",
        rpe=entry.rpe,
        workout_id=workout.id,
        target_rpe=workout.plan.target_rpe if part.key == "main" else None,
        upheld_max_kg=_planned_from_max(workout, part, programme) if in_full else None,
    )


def _planned_from_max(workout: Workout, part: Part, programme: Programme) -> float:
    signals, weight = workout.signals, workout.signals.one_rep_max
    if part.key.startswith("accessory"):
        weight = signals.accessory_weights[part.exercise] / share_of_max(
            programme.around.accessory_reps
        )
    if (signals.days_since_lift or 0) >= programme.estimate.days:
        weight *= programme.estimate.after_break
    return signals.barbell.in_kg(weight)


def _rows(key: str, planned: tuple[PlannedSet, ...], ticked: Mapping[str, LoggedSet]) -> list[Row]:
    by_number = dict(enumerate(planned, 1))
    done = {int(slot.partition("-")[2]) for slot in ticked if slot.startswith(f"{key}-")}
    return [
        Row(f"{key}-{number}", number, by_number.get(number), ticked.get(f"{key}-{number}"))
        for number in sorted(by_number.keys() | done)
    ]

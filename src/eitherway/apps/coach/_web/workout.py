"""A workout, its sets to tick, and the choice between the AI and the formula."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, time
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import Field

from eitherway.apps.coach import _planning
from eitherway.apps.coach._data import sets, workouts
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.plan import Plan, PlannedSet
from eitherway.apps.coach._training.terms import LIFT_NAMES
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._training.workout import Workout
from eitherway.apps.coach._web.frame import Form, Who, go_to, page, text
from eitherway.plugin import Problem

router = APIRouter(prefix="/{lifter_id:int}/workouts/{workout_id}")


class _Done(Value):
    weight: float = Field(ge=0, le=2000)
    reps: int = Field(ge=1, le=200)
    rpe: float | None = Field(ge=1, le=10)


class _Row(NamedTuple):
    slot: str
    number: int
    planned: PlannedSet | None
    """None for a set that was ticked under the other plan."""
    done: LoggedSet | None


class _Part(NamedTuple):
    key: str
    title: str
    exercise: str
    rows: list[_Row]


def _workout(lifter: Who, workout_id: str) -> Workout:
    if re.fullmatch("[0-9a-f]{32}", workout_id):
        with database.reading() as connection:
            found = workouts.with_id(connection, workout_id)
        if found and found.lifter_id == lifter.id:
            return found
    raise HTTPException(404, "There is no such workout.")


Which = Annotated[Workout, Depends(_workout)]


@router.get("")
def show_workout(request: Request, lifter: Who, workout: Which) -> Response:
    return _workout_page(request, lifter, workout)


@router.post("/formula")
def use_formula(workout: Which) -> Response:
    _planning.use_formula(workout)
    return go_to(workout.lifter_id, f"workouts/{workout.id}")


@router.post("/sets/{slot}")
def tick(request: Request, lifter: Who, workout: Which, slot: str, form: Form) -> Response:
    part = next((p for p in _parts(workout) if any(row.slot == slot for row in p.rows)), None)
    if not part:
        raise HTTPException(404, "The workout has no such set. Open it again.")
    if "undo" in form:
        with database.writing() as connection:
            sets.untick(connection, workout.id, slot)
    else:
        try:
            given = _Done.checked(**{name: text(form, name) for name in _Done.model_fields})
        except Problem as problem:
            return _workout_page(request, lifter, workout, problem)
        done = LoggedSet(
            at=datetime.combine(workout.day, time.min),
            exercise=part.exercise,
            weight_kg=workout.signals.barbell.in_kg(given.weight),
            reps=given.reps,
            warmup=part.key == "warmup",
            rpe=given.rpe,
            workout_id=workout.id,
            target_rpe=workout.plan.target_rpe if part.key == "main" else None,
        )
        _planning.tick(workout, slot, done)
    return go_to(lifter.id, f"workouts/{workout.id}#{slot}")


def _workout_page(
    request: Request, lifter: Lifter, workout: Workout, problem: Problem | None = None
) -> Response:
    return page(request, "workout", lifter, problem, workout=workout, parts=_parts(workout))


def _parts(workout: Workout) -> list[_Part]:
    with database.reading() as connection:
        ticked = sets.ticked(connection, workout.id)
    parts = (
        _Part(key, title, exercise, _rows(key, planned, ticked))
        for key, title, exercise, planned in _planned(workout.plan)
    )
    return [part for part in parts if part.rows]


def _planned(plan: Plan) -> Iterator[tuple[str, str, str, Sequence[PlannedSet]]]:
    yield "warmup", "Warm-up", LIFT_NAMES[plan.lift], plan.warmups
    yield "main", plan.lift.capitalize(), LIFT_NAMES[plan.lift], plan.main_sets
    for place, accessory in enumerate(plan.accessories, 1):
        yield f"accessory{place}", accessory.exercise, accessory.exercise, accessory.sets


def _rows(key: str, planned: Sequence[PlannedSet], ticked: Mapping[str, LoggedSet]) -> list[_Row]:
    by_number = dict(enumerate(planned, 1))
    done = {int(slot.partition("-")[2]) for slot in ticked if slot.startswith(f"{key}-")}
    return [
        _Row(f"{key}-{number}", number, by_number.get(number), ticked.get(f"{key}-{number}"))
        for number in sorted(by_number.keys() | done)
    ]

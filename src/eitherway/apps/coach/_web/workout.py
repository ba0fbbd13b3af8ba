"""A workout, its sets to tick, and the choice between the AI and the formula."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from eitherway.apps.coach import _planning
from eitherway.apps.coach._data import workouts
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._training.ticking import SetEntry
from eitherway.apps.coach._training.workout import Workout
from eitherway.apps.coach._web.frame import Form, Who, go_to, page, text
from eitherway.plugin import Problem

router = APIRouter(prefix="/{lifter_id:int}/workouts/{workout_id}")


def _workout(lifter: Who, workout_id: str) -> Workout:
    if re.fullmatch("[0-9a-f]{32}", workout_id):
        with database.reading() as connection:
            found = workouts.with_id(connection, workout_id)
        if found and found.lifter_id == lifter.id:
            return found
    raise HTTPException(404, "There is no such workout.")


CurrentWorkout = Annotated[Workout, Depends(_workout)]


@router.get("")
def show_workout(request: Request, lifter: Who, workout: CurrentWorkout) -> Response:
    return _workout_page(request, lifter, workout)


@router.post("/formula")
def use_formula(workout: CurrentWorkout) -> Response:
    _planning.use_formula(workout)
    return go_to(workout.lifter_id, f"workouts/{workout.id}")


@router.post("/sets/{slot}")
def tick(request: Request, lifter: Who, workout: CurrentWorkout, slot: str, form: Form) -> Response:
    if "undo" in form:
        _planning.untick(workout, slot)
    else:
        try:
            entry = SetEntry.checked(**{name: text(form, name) for name in SetEntry.model_fields})
            _planning.tick(workout, slot, entry)
        except Problem as problem:
            return _workout_page(request, lifter, workout, problem)
    return go_to(lifter.id, f"workouts/{workout.id}#{slot}")


def _workout_page(
    request: Request, lifter: Lifter, workout: Workout, problem: Problem | None = None
) -> Response:
    return page(
        request, "workout", lifter, problem, workout=workout, parts=_planning.parts(workout)
    )

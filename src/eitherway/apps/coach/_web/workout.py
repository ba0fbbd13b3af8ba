"""A workout, its sets to tick, and the choice between the AI and the formula."""

import contextlib
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from eitherway.apps.coach import _session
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
    return _workout_page(request, lifter, workout, request.query_params)


@router.post("/formula")
def use_formula(workout: CurrentWorkout) -> Response:
    _session.use_formula(workout)
    return go_to(workout.lifter_id, f"workouts/{workout.id}")


@router.post("/finish")
def finish(workout: CurrentWorkout) -> Response:
    _session.finish(workout)
    return go_to(workout.lifter_id, "history")


@router.post("/sets/{slot}")
def tick(request: Request, lifter: Who, workout: CurrentWorkout, slot: str, form: Form) -> Response:
    typed = {name: text(form, name) for name in SetEntry.model_fields}
    draft = {"slot": slot, **{name: value or "" for name, value in typed.items()}}
    shown = str(form["was"]) if "was" in form else None
    try:
        if "untick" in form:  # Its figures stay in the row, so that one tap brings it back.
            _session.untick(workout, slot, shown=shown)
            return go_to(lifter.id, f"workouts/{workout.id}?{urlencode(draft)}#{slot}")
        entry, is_confirmed = SetEntry.checked(**typed), "confirmed" in form
        _session.tick(workout, slot, entry, datetime.now(), shown=shown, is_confirmed=is_confirmed)
    except _session.Doubtful:
        return go_to(lifter.id, f"workouts/{workout.id}?{urlencode(draft)}&doubted=1#{slot}")
    except Problem as problem:
        return _workout_page(request, lifter, workout, {}, problem)
    return go_to(lifter.id, f"workouts/{workout.id}#{slot}")


def _workout_page(
    request: Request,
    lifter: Lifter,
    workout: Workout,
    draft: Mapping[str, Any],
    problem: Problem | None = None,
) -> Response:
    """`draft` is a slot with figures that are not logged: just unticked, or in doubt."""
    parts, now = _session.parts(workout, also=[draft.get("slot", "")]), datetime.now()
    typed = None
    with contextlib.suppress(Problem):
        typed = SetEntry.checked(
            **{name: draft.get(name) or None for name in SetEntry.model_fields}
        )
    current = _session.in_progress(lifter, now)
    return page(
        request,
        "workout",
        lifter,
        problem,
        workout=workout,
        parts=parts,
        drafts={draft["slot"]: typed} if typed and "slot" in draft else {},
        is_doubted="doubted" in draft,
        entry_of=lambda done: SetEntry.of(done, workout.signals.barbell),
        rest_left=_session.rest_left(workout, parts, now),
        is_in_progress=bool(current and current.id == workout.id),
    )

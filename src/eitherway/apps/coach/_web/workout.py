"""A workout, its sets to tick, and the choice between the AI and the formula."""

import contextlib
import re
from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from eitherway.apps.coach import _session
from eitherway.apps.coach._data import workouts
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._training.exercises import identity
from eitherway.apps.coach._training.ticking import SetEntry, first_slot_of
from eitherway.apps.coach._training.values import one_line
from eitherway.apps.coach._training.workout import Workout
from eitherway.apps.coach._web.frame import Form, Who, go_to, page, text
from eitherway.plugin import Problem

router = APIRouter(prefix="/{lifter_id:int}/workouts/{workout_id}")

_MAX_NAME_LENGTH = 80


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


@router.post("/delete")
def delete(lifter: Who, workout_id: str) -> Response:
    with contextlib.suppress(HTTPException):  # A second tap finds it gone.
        _session.delete(_workout(lifter, workout_id))
    return go_to(lifter.id, "history")


@router.post("/own-day")
def put_on_its_day(workout: CurrentWorkout) -> Response:
    _session.put_on_its_day(workout)
    return go_to(workout.lifter_id, f"workouts/{workout.id}")


@router.get("/exercise")
def add_exercise(workout: CurrentWorkout, exercise: str = "") -> Response:
    """Nothing is stored until its first set is ticked."""
    name = _exercise(exercise)
    alike = [
        p
        for p in _session.parts(workout)
        if p.key != "warmup" and identity(p.exercise) == identity(name)
    ]
    slot = (alike[0].next_slot or "") if alike else first_slot_of(name)
    query = urlencode({"slot": slot, "exercise": name})
    return go_to(workout.lifter_id, f"workouts/{workout.id}?{query}#{slot}")


def _exercise(typed: str | None) -> str:
    return one_line(typed or "")[:_MAX_NAME_LENGTH]


@router.post("/sets/{slot}")
def tick(request: Request, lifter: Who, workout: CurrentWorkout, slot: str, form: Form) -> Response:
    typed = {name: text(form, name) for name in SetEntry.model_fields}
    exercise = _exercise(text(form, "exercise"))
    draft = {
        "slot": slot,
        "exercise": exercise,
        **{name: value or "" for name, value in typed.items()},
    }
    shown = str(form["was"]) if "was" in form else None
    try:
        if "untick" in form:  # Its figures stay in the row, so that one tap brings it back.
            _session.untick(workout, slot, shown=shown)
            return go_to(lifter.id, f"workouts/{workout.id}?{urlencode(draft)}#{slot}")
        entry, is_confirmed = SetEntry.checked(**typed), "confirmed" in form
        now = lifter.profile.now()
        _session.tick(
            workout, slot, entry, now, exercise=exercise, shown=shown, is_confirmed=is_confirmed
        )
    except _session.Doubtful:
        return go_to(lifter.id, f"workouts/{workout.id}?{urlencode(draft)}&doubted=1#{slot}")
    except Problem as problem:
        return _workout_page(
            request, lifter, workout, {"slot": slot, "exercise": exercise}, problem
        )
    return go_to(lifter.id, f"workouts/{workout.id}#{slot}")


def _workout_page(
    request: Request,
    lifter: Lifter,
    workout: Workout,
    draft: Mapping[str, Any],
    problem: Problem | None = None,
) -> Response:
    """`draft` is a slot with figures that are not logged: just unticked, or in doubt."""
    parts = _session.parts(workout, draft.get("slot", ""), _exercise(draft.get("exercise")))
    ticked = [row.done for part in parts for row in part.rows if row.done]
    now = lifter.profile.now()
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
        has_ticks=bool(ticked),
        has_late_ticks=any(done.at.date() != workout.day for done in ticked),
        drafts={draft["slot"]: typed} if typed and "slot" in draft else {},
        is_doubted="doubted" in draft,
        entry_of=lambda done: SetEntry.of(done, workout.signals.barbell),
        rest_left=_session.rest_left(workout, parts, now),
        is_in_progress=bool(current and current.id == workout.id),
    )

"""The check-in."""

import hashlib
import secrets
from datetime import datetime

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData

from eitherway.apps.coach import _planning, _session
from eitherway.apps.coach._data import sets
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.history import working_sets
from eitherway.apps.coach._training.signals import MAX_CYCLE_DAYS, MAX_NOTE_LENGTH, CheckIn
from eitherway.apps.coach._training.terms import KINDS, LIFTS, MUSCLES, Lift
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._web.frame import Form, Who, go_to, page, text
from eitherway.plugin import Problem

router = APIRouter()


class _LiftChoice(Value):
    lift: Lift


@router.get("/{lifter_id:int}/")
def show_check_in(request: Request, lifter: Who, new: bool = False) -> Response:
    if not new and (workout := _session.in_progress(lifter, lifter.profile.now())):
        return go_to(lifter.id, f"workouts/{workout.id}")
    return _check_in_page(request, lifter, FormData())


@router.post("/{lifter_id:int}/")
def plan_workout(request: Request, lifter: Who, form: Form) -> Response:
    try:
        lift = _LiftChoice.checked(lift=text(form, "lift")).lift
        # The same page may be sent again with other answers, or on another day.
        key = hashlib.sha256(
            ascii((form.multi_items(), lifter.profile.today())).encode()
        ).hexdigest()
        workout = _planning.plan_once(lifter, lift, _check_in(form), key)
    except Problem as problem:
        return _check_in_page(request, lifter, form, problem)
    return go_to(lifter.id, f"workouts/{workout.id}")


def _check_in(form: FormData) -> CheckIn:
    fields = {name: text(form, name) for name in ("sleep", "energy", "cycle_day", "note")}
    return CheckIn.checked(
        soreness={m: level for m in MUSCLES if (level := text(form, m)) not in (None, "1")},
        disruptions=[
            {"kind": kind, "severity": severity} for kind in KINDS if (severity := text(form, kind))
        ],
        **{name: value for name, value in fields.items() if value},
    )


def _check_in_page(
    request: Request, lifter: Lifter, form: FormData, problem: Problem | None = None
) -> Response:
    today, programme = lifter.profile.today(), current_programme()
    week = lifter.profile.week_on(today)
    with database.reading() as connection:
        history = sets.history(connection, lifter.id, today)
    last_done = {
        lift: done[-1].at if (done := working_sets(history, lift)) else datetime.min
        for lift in LIFTS
    }
    return page(
        request,
        "today",
        lifter,
        problem,
        form=form,
        week=week,
        days={lift: programme.day(lift, week)[0] for lift in LIFTS},
        due=min(LIFTS, key=last_done.__getitem__),
        is_new=not (history or lifter.profile.maxes_kg),
        page_key=secrets.token_hex(8),
        max_cycle_days=MAX_CYCLE_DAYS,
        max_note_length=MAX_NOTE_LENGTH,
    )

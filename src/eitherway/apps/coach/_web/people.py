"""The lifters, and each one's profile."""

from datetime import date, datetime

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData

from eitherway.apps.coach._data import lifters
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._training.profile import ProfileChanges
from eitherway.apps.coach._training.terms import LIFTS
from eitherway.apps.coach._web.frame import Form, Who, edited, go_to, page, text
from eitherway.plugin import Problem

router = APIRouter()


@router.get("/")
def index(request: Request) -> Response:
    with database.reading() as connection:
        everyone = lifters.everyone(connection)
    return go_to(everyone[0].id) if len(everyone) == 1 else all_lifters(request)


@router.get("/lifters")
def all_lifters(request: Request) -> Response:
    return _lifters_page(request)


@router.post("/lifters")
def add_lifter(request: Request, form: Form) -> Response:
    try:
        with database.writing() as connection:
            lifter = lifters.add(connection, text(form, "name") or "")
    except Problem as problem:
        return _lifters_page(request, problem)
    return go_to(lifter.id, "profile")


def _lifters_page(request: Request, problem: Problem | None = None) -> Response:
    with database.reading() as connection:
        return page(request, "lifters", None, problem, everyone=lifters.everyone(connection))


@router.get("/{lifter_id:int}/profile")
def show_profile(request: Request, lifter: Who, saved: bool = False) -> Response:
    values = _form_values(lifter)
    return page(request, "profile", lifter, form=values, was=values, saved=saved)


@router.post("/{lifter_id:int}/profile")
def save_profile(request: Request, lifter: Who, form: Form) -> Response:
    try:
        with lifters.editing(lifter.id) as (connection, stored):
            lifters.save(connection, _changed(stored, form))
    except Problem as problem:
        was = {name: form.get(f"was_{name}", "") for name in _form_values(lifter)}
        return page(request, "profile", lifter, problem, form=form, was=was)
    return go_to(lifter.id, "profile?saved=1")


def _form_values(lifter: Lifter) -> dict[str, str]:
    profile = lifter.profile
    return {
        "name": lifter.name,
        "unit": profile.barbell.unit,
        "bar": f"{profile.barbell.bar:g}",
        "plates": profile.plates_text,
        "week": str(profile.week_on(date.today())),
        **{lift: f"{weight:g}" if (weight := profile.max_of(lift)) else "" for lift in LIFTS},
    }


def _changed(lifter: Lifter, form: FormData) -> Lifter:
    """Apply only the edited fields, so that a new unit converts the other weights."""
    changes, unit = edited(form, _form_values(lifter)), lifter.profile.barbell.unit
    has_weights = not changes.keys().isdisjoint(("bar", "plates", *LIFTS))
    if has_weights and "unit" not in changes and text(form, "unit") != unit:
        raise Problem(f"The unit was changed to {unit} on another page. Open Profile again.")
    name = changes.pop("name", lifter.name) or ""
    maxes = {lift: changes.pop(lift) for lift in LIFTS if lift in changes}
    profile = ProfileChanges.checked(**changes, maxes=maxes).applied_to(
        lifter.profile, datetime.now()
    )
    return Lifter(lifter.id, name, profile)

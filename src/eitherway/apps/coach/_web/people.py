"""The lifters, and each one's profile."""

from datetime import date

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData

from eitherway.apps.coach._data import lifters
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._training.profile import Profile, ProfileChanges
from eitherway.apps.coach._training.terms import LIFTS
from eitherway.apps.coach._web.frame import Form, Who, go_to, page, text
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
    form = {"name": lifter.name, **_form_values(lifter.profile)}
    return page(request, "profile", lifter, form=form, saved=saved)


@router.post("/{lifter_id:int}/profile")
def save_profile(request: Request, lifter: Who, form: Form) -> Response:
    try:
        profile = _changes(form, lifter.profile).applied_to(lifter.profile, date.today())
        with database.writing() as connection:
            lifters.save(
                connection, lifter._replace(name=text(form, "name") or "", profile=profile)
            )
    except Problem as problem:
        return page(request, "profile", lifter, problem, form=form)
    return go_to(lifter.id, "profile?saved=1")


def _form_values(profile: Profile) -> dict[str, str]:
    return {
        "unit": profile.barbell.unit,
        "bar": f"{profile.barbell.bar:g}",
        "plates": profile.plates_text,
        "week": str(profile.week_on(date.today())),
        **{lift: f"{weight:g}" if (weight := profile.max_of(lift)) else "" for lift in LIFTS},
    }


def _changes(form: FormData, profile: Profile) -> ProfileChanges:
    """Collect only the edited fields, so that a new unit converts the other weights."""
    shown = _form_values(profile)
    edited = {name: text(form, name) for name in shown if (text(form, name) or "") != shown[name]}
    maxes = {lift: edited.pop(lift) for lift in LIFTS if lift in edited}
    return ProfileChanges.checked(**edited, maxes=maxes)

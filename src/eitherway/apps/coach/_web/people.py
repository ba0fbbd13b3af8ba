"""The lifters, and each one's profile."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from eitherway.apps.coach import _archiving, _lifters, _planning
from eitherway.apps.coach._data import lifters
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._training.profile import ProfileChanges
from eitherway.apps.coach._training.terms import LIFTS
from eitherway.apps.coach._training.zones import zone_names
from eitherway.apps.coach._web.frame import ROOT, Form, Who, edited, go_to, page, text
from eitherway.plugin import Problem, is_guest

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
            _lifters.change(connection, lifter, _phones_zone(form))
    except Problem as problem:
        return _lifters_page(request, problem)
    return go_to(lifter.id, "profile")


def _lifters_page(request: Request, problem: Problem | None = None) -> Response:
    with database.reading() as connection:
        return page(request, "lifters", None, problem, everyone=lifters.everyone(connection))


@router.post("/{lifter_id:int}/zone")
def take_first_zone(lifter: Who, form: Form) -> dict[str, bool]:
    """The first phone to open a lifter's pages says where they are."""
    with lifters.editing(lifter.id) as (connection, stored):
        changes = ProfileChanges() if stored.profile.time_zone else _phones_zone(form)
        changed = _lifters.change(connection, stored, changes)
    return {"is_another_day": changed.profile.today() != lifter.profile.today()}


def _phones_zone(form: FormData) -> ProfileChanges:
    return ProfileChanges(time_zone=zone_names().get((text(form, "time_zone") or "").lower()))


@router.get("/{lifter_id:int}/profile")
def show_profile(request: Request, lifter: Who, saved: bool = False) -> Response:
    return _profile_page(request, lifter, saved=saved)


def _profile_page(
    request: Request, lifter: Lifter, problem: Problem | None = None, **context: object
) -> Response:
    values = _form_values(lifter)
    context = {"form": values, "was": values, "zones": zone_names().values()} | context
    return page(request, "profile", lifter, problem, **context)


@router.post("/{lifter_id:int}/profile")
def save_profile(request: Request, lifter: Who, form: Form) -> Response:
    names = _form_values(lifter)
    try:
        with lifters.editing(lifter.id) as (connection, stored):
            # Only the edited fields apply, so that a new unit converts the other weights.
            changes, unit = edited(form, names), stored.profile.barbell.unit
            has_weights = not changes.keys().isdisjoint(("bar", "plates", *LIFTS))
            if has_weights and "unit" not in changes and text(form, "unit") != unit:
                raise Problem(
                    f"The unit was changed to {unit} on another page. Open Profile again."
                )
            renamed = stored._replace(name=changes.pop("name", stored.name) or "")
            maxes = {lift: changes.pop(lift) for lift in LIFTS if lift in changes}
            _lifters.change(connection, renamed, ProfileChanges.checked(**changes, maxes=maxes))
    except Problem as problem:
        was = {name: form.get(f"was_{name}", "") for name in names}
        return _profile_page(request, lifter, problem, form=form, was=was)
    return go_to(lifter.id, "profile?saved=1")


def _form_values(lifter: Lifter) -> dict[str, str]:
    profile, maxes = lifter.profile, _planning.current_maxes(lifter)
    return {
        "name": lifter.name,
        "unit": profile.barbell.unit,
        "bar": f"{profile.barbell.bar:g}",
        "plates": profile.plates_text,
        "week": str(profile.week_on(profile.today())),
        "time_zone": profile.time_zone or "",
        "cycle_length": str(profile.cycle_length),
        **{
            lift: f"{profile.in_own_unit(maxes[lift]):g}" if lift in maxes else "" for lift in LIFTS
        },
    }


@router.post("/{lifter_id:int}/link")
def change_link(request: Request, lifter: Who, form: Form) -> Response:
    if "revoke" in form:
        _lifters.revoke_link(lifter.id)
        if is_guest(request):
            return page(request, "gone", None, message="Your link no longer works, on any phone.")
        return go_to(lifter.id, "profile?saved=1")
    if is_guest(request):  # Or whoever found the phone could lock its owner out, and stay in.
        raise HTTPException(403, "Ask whoever runs the coach for a new link.")
    address = str(request.base_url).rstrip("/") + _lifters.new_link(lifter.id)
    return page(request, "link", lifter, address=address)


@router.get("/{lifter_id:int}/download")
def download(lifter: Who) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="coach-{lifter.profile.today()}.json"'}
    return Response(_archiving.download(lifter), media_type="application/json", headers=headers)


@router.post("/{lifter_id:int}/delete")
def delete(request: Request, lifter: Who, form: Form) -> Response:
    if (text(form, "confirm") or "").casefold() != lifter.name.casefold():
        problem = Problem(f"Nothing was deleted. To confirm, type {lifter.name}.")
        return _profile_page(request, lifter, problem)
    _lifters.delete(lifter.id)
    if is_guest(request):
        return page(request, "gone", None, message="All your data has been deleted.")
    return RedirectResponse(f"{ROOT}/lifters", 303)

"""The developer's settings."""

from fastapi import APIRouter, HTTPException, Request, Response

from eitherway.apps.coach._data import lifters
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._web.frame import Form, Who, edited, go_to, page
from eitherway.apps.coach._workout_decision import MODE_OF, Strategy, todays_workout
from eitherway.plugin import is_guest, mode_in_force, store_mode, stored_mode

router = APIRouter(prefix="/{lifter_id:int}/settings")


class _Settings(Value):
    strategy: Strategy | None


@router.get("")
def show_settings(request: Request, lifter: Who, saved: bool = False) -> Response:
    return page(
        request,
        "settings",
        lifter,
        saved=saved,
        mode_of=MODE_OF,
        stored=stored_mode(todays_workout) or "auto",
        in_force=mode_in_force(todays_workout),
    )


@router.post("")
def save_settings(request: Request, lifter: Who, form: Form) -> Response:
    changes = edited(form, ("strategy", "intelligence"))
    strategy = _Settings.checked(strategy=changes.get("strategy")).strategy
    if strategy and is_guest(request):
        raise HTTPException(403, "The strategy is for all lifters, so your link cannot change it.")
    if strategy:
        store_mode(todays_workout, MODE_OF[strategy])
    if "intelligence" in changes:
        with lifters.editing(lifter.id) as (connection, stored):
            profile = stored.profile.model_copy(update={"intelligence": "intelligence" in form})
            lifters.save(connection, stored._replace(profile=profile))
    return go_to(lifter.id, "settings?saved=1")

"""What is a lifter's own: their profile, their private link, and their leaving."""

import hashlib
import hmac
import secrets
from datetime import datetime

from sqlalchemy import Connection

from eitherway.apps.coach._brief_decision import weeks_brief
from eitherway.apps.coach._data import lifters, sets
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._logs.layouts import STRAVA
from eitherway.apps.coach._training.profile import ProfileChanges
from eitherway.apps.coach._training.zones import local_time
from eitherway.apps.coach._workout_decision import todays_workout
from eitherway.plugin import forget


def change(connection: Connection, lifter: Lifter, changes: ProfileChanges) -> Lifter:
    if changes.time_zone and not lifter.profile.time_zone:
        # Until now the server's clock stood in for theirs.
        def move(at: datetime) -> datetime:
            return local_time(at, changes.time_zone)

        sets.move_imported(connection, lifter.id, STRAVA, move)
        typed_at = {lift: move(at) for lift, at in lifter.profile.typed_at.items()}
        lifter = lifter._replace(profile=lifter.profile.model_copy(update={"typed_at": typed_at}))
    lifters.save(connection, changed := lifter._replace(profile=changes.applied_to(lifter.profile)))
    return changed


def new_link(lifter_id: int) -> str:
    """Return the link's path, which is not kept. Any earlier link stops working."""
    secret = secrets.token_urlsafe(24)
    _set_link(lifter_id, _digest(secret))
    return f"/apps/coach/{lifter_id}/link/{secret}"


def revoke_link(lifter_id: int) -> None:
    _set_link(lifter_id, None)


def has_link(lifter_id: int, secret: str) -> bool:
    with database.reading() as connection:
        found = lifters.with_id(connection, lifter_id)
    return bool(found and hmac.compare_digest(found.link_digest or "", _digest(secret)))


def delete(lifter_id: int) -> None:
    """The log goes first: it holds their notes, and a later lifter may get their id."""
    for decision in (todays_workout, weeks_brief):
        forget(decision, user_id=lifter_id)
    with database.writing() as connection:
        lifters.delete(connection, lifter_id)


def _set_link(lifter_id: int, digest: str | None) -> None:
    with lifters.editing(lifter_id) as (connection, lifter):
        lifters.save(connection, lifter._replace(link_digest=digest))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

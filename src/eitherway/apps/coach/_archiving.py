"""Downloads all of a lifter's data, and brings it back."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from eitherway.apps.coach._data import sets, weeks, workouts
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._logs.archive import APP, Archive, ArchivedSet
from eitherway.apps.coach._logs.reader import Log
from eitherway.apps.coach._training.profile import Profile
from eitherway.apps.coach._training.workout import Workout
from eitherway.plugin import Problem


def download(lifter: Lifter) -> str:
    with database.reading() as connection:
        stored = sets.with_slots(connection, lifter.id)
        archive = Archive(
            format=1,
            name=lifter.name,
            profile=lifter.profile,
            sets=[
                ArchivedSet.model_construct(slot=slot, **done._asdict()) for slot, done in stored
            ],
            workouts=workouts.latest(connection, lifter.id, None)[::-1],
            weeks=[week for _, week in sorted(weeks.stored(connection, lifter.id).items())],
        )
    return archive.model_dump_json(exclude_defaults=True)


def read(text: str) -> Log:
    """Read a download, or the lines of `coach export`."""
    try:
        first, end = json.JSONDecoder().raw_decode(text := text.strip())
        if "format" not in first:
            first = {"format": 1, "name": "", "profile": {}, "workouts": [], "weeks": []}
            first["sets"] = [
                _exported(json.loads(line)) for line in text.split("\n") if line.strip()
            ]
        elif end < len(text):
            raise ValueError(end)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise Problem(
            "The file is not a whole download of the coach's. Download it again."
        ) from None
    if isinstance(first["format"], int) and first["format"] > 1:
        raise Problem("A newer version of the coach wrote this file. Upgrade eitherway to read it.")
    archive = Archive.checked(**first)
    known = {workout.id for workout in archive.workouts}
    if any(one.workout_id and not (one.slot and one.workout_id in known) for one in archive.sets):
        raise Problem("The file has a set of a workout that it lacks. Download it again.")
    return Log(APP, archive=archive, sets=[one.done for one in archive.sets if not one.workout_id])


def lacking(connection: Connection, lifter: Lifter, archive: Archive) -> dict[str, Workout]:
    """Return the workouts that the lifter does not have, by their ids in the file."""
    own, found = workouts.days(connection, lifter.id), {}
    for workout in archive.workouts:
        # Another lifter of this store may have the original. An id starts with its time.
        other_id = (
            workout.id[:16] + hashlib.sha256(f"{lifter.id} {workout.id}".encode()).hexdigest()[:16]
        )
        if own.keys().isdisjoint((workout.id, other_id)):
            new_id = other_id if workouts.with_id(connection, workout.id) else workout.id
            found[workout.id] = workout.model_copy(update={"id": new_id, "lifter_id": lifter.id})
    return found


def restore(
    connection: Connection,
    lifter: Lifter,
    archive: Archive,
    new: Mapping[str, Workout],
    import_id: int | None,
) -> Profile:
    """Add workouts with their ticked sets, and briefs. Return the profile that the lifter gets."""
    for workout in new.values():
        workouts.add(connection, workout, import_id)
    for one in archive.sets:
        if one.slot and (owner := new.get(one.workout_id or "")):
            done = one.done._replace(workout_id=owner.id)
            sets.tick(connection, lifter.id, one.slot, done, import_id)
    stored = weeks.stored(connection, lifter.id)
    for week in archive.weeks:
        if week.facts.monday not in stored:
            weeks.save(connection, lifter.id, week)
    if lifter.profile.is_set_up or not archive.name:  # What they have set since stays.
        return lifter.profile
    zone = archive.profile.time_zone or lifter.profile.time_zone
    return archive.profile.model_copy(update={"time_zone": zone})


def _exported(line: dict[str, Any]) -> dict[str, Any]:
    at, metres = line.pop("date"), round(float(line.pop("distance_km")) * 1000, 1)
    return line | {"at": at, "metres": metres}

"""Logged sets, whether imported or ticked."""

from datetime import date, datetime, time

from sqlalchemy import ColumnElement, Connection, select

from eitherway.apps.coach._data.tables import sets
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.twins import without_twins

_FIELDS = [sets.c[field] for field in LoggedSet._fields]


def history(connection: Connection, lifter_id: int, until: date = date.max) -> list[LoggedSet]:
    """Return a lifter's sets up to the end of `until`, oldest first, and each only once."""
    until_then = sets.c.at <= datetime.combine(until, time.max)
    return without_twins([*_by_id(connection, sets.c.lifter_id == lifter_id, until_then).values()])


def imported(connection: Connection, lifter_id: int) -> dict[int, LoggedSet]:
    return _by_id(connection, sets.c.lifter_id == lifter_id, sets.c.workout_id.is_(None))


def all_ticked(connection: Connection, lifter_id: int) -> list[LoggedSet]:
    return [
        *_by_id(connection, sets.c.lifter_id == lifter_id, sets.c.workout_id.is_not(None)).values()
    ]


def ticked(connection: Connection, workout_id: str) -> dict[str, LoggedSet]:
    """Return a workout's ticked sets by slot, such as `main-2`."""
    query = select(sets.c.slot, *_FIELDS).where(sets.c.workout_id == workout_id)
    return {slot: LoggedSet(*fields) for slot, *fields in connection.execute(query)}


def tick(connection: Connection, lifter_id: int, slot: str, done: LoggedSet) -> None:
    row = {"lifter_id": lifter_id, "slot": slot, **done._asdict()}
    edit = sets.update().where(sets.c.workout_id == done.workout_id, sets.c.slot == slot)
    if not connection.execute(edit, row).rowcount:
        connection.execute(sets.insert(), row)


def untick(connection: Connection, workout_id: str, slot: str) -> None:
    connection.execute(sets.delete().where(sets.c.workout_id == workout_id, sets.c.slot == slot))


def _by_id(connection: Connection, *conditions: ColumnElement[bool]) -> dict[int, LoggedSet]:
    query = select(sets.c.id, *_FIELDS).where(*conditions).order_by(sets.c.at, sets.c.id)
    return {set_id: LoggedSet(*fields) for set_id, *fields in connection.execute(query)}

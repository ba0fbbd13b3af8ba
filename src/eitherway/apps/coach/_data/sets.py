"""Logged sets, whether imported or ticked."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time

from sqlalchemy import ColumnElement, Connection, bindparam, select

from eitherway.apps.coach._data.tables import sets
from eitherway.apps.coach._training.history import LoggedSet

_FIELDS = [sets.c[field] for field in LoggedSet._fields]


def history(connection: Connection, lifter_id: int, until: date = date.max) -> list[LoggedSet]:
    """Return a lifter's sets up to the end of `until`, oldest first."""
    until_then = sets.c.at <= datetime.combine(until, time.max)
    return list(_by_id(connection, sets.c.lifter_id == lifter_id, until_then).values())


def imported(connection: Connection, lifter_id: int) -> dict[int, LoggedSet]:
    return _by_id(connection, sets.c.lifter_id == lifter_id, sets.c.workout_id.is_(None))


def add(connection: Connection, lifter_id: int, new: Iterable[LoggedSet]) -> None:
    if rows := [{"lifter_id": lifter_id, **done._asdict()} for done in new]:
        connection.execute(sets.insert(), rows)


def remove_imported(connection: Connection, lifter_id: int) -> None:
    connection.execute(
        sets.delete().where(sets.c.lifter_id == lifter_id, sets.c.workout_id.is_(None))
    )


def correct(connection: Connection, corrected: Mapping[int, LoggedSet]) -> None:
    if rows := [{"set_id": set_id, **done._asdict()} for set_id, done in corrected.items()]:
        connection.execute(sets.update().where(sets.c.id == bindparam("set_id")), rows)


def ticked(connection: Connection, workout_id: str) -> dict[str, LoggedSet]:
    """Return a workout's ticked sets by slot, such as `main-2`."""
    query = select(sets.c.slot, *_FIELDS).where(sets.c.workout_id == workout_id)
    return {slot: LoggedSet(*fields) for slot, *fields in connection.execute(query)}


def tick(connection: Connection, lifter_id: int, slot: str, done: LoggedSet) -> None:
    untick(connection, str(done.workout_id), slot)
    connection.execute(sets.insert(), {"lifter_id": lifter_id, "slot": slot, **done._asdict()})


def untick(connection: Connection, workout_id: str, slot: str) -> None:
    connection.execute(sets.delete().where(sets.c.workout_id == workout_id, sets.c.slot == slot))


def _by_id(connection: Connection, *conditions: ColumnElement[bool]) -> dict[int, LoggedSet]:
    query = select(sets.c.id, *_FIELDS).where(*conditions).order_by(sets.c.at, sets.c.id)
    return {set_id: LoggedSet(*fields) for set_id, *fields in connection.execute(query)}

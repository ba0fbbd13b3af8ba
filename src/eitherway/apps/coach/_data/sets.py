"""Logged sets, whether imported or ticked."""

from collections.abc import Callable
from datetime import date, datetime, time

from sqlalchemy import ColumnElement, Connection, select

from eitherway.apps.coach._data.tables import imports, sets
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


def with_slots(connection: Connection, lifter_id: int) -> list[tuple[str | None, LoggedSet]]:
    """Every stored set, twins too, with its slot if it was ticked."""
    query = select(sets.c.slot, *_FIELDS).where(sets.c.lifter_id == lifter_id)
    rows = connection.execute(query.order_by(sets.c.at, sets.c.id))
    return [(slot, LoggedSet(*fields)) for slot, *fields in rows]


def move_imported(
    connection: Connection, lifter_id: int, app: str, move: Callable[[datetime], datetime]
) -> None:
    """Change the times of the sets that came from one app."""
    of_app = select(imports.c.id).where(imports.c.lifter_id == lifter_id, imports.c.app == app)
    for set_id, done in _by_id(connection, sets.c.import_id.in_(of_app)).items():
        connection.execute(sets.update().where(sets.c.id == set_id).values(at=move(done.at)))


def tick(
    connection: Connection, lifter_id: int, slot: str, done: LoggedSet, import_id: int | None = None
) -> None:
    row = {"lifter_id": lifter_id, "slot": slot, **done._asdict()}
    edit = sets.update().where(sets.c.workout_id == done.workout_id, sets.c.slot == slot)
    if not connection.execute(edit, row).rowcount:
        connection.execute(sets.insert(), row | {"import_id": import_id})


def untick(connection: Connection, workout_id: str, slot: str) -> None:
    connection.execute(sets.delete().where(sets.c.workout_id == workout_id, sets.c.slot == slot))


def _by_id(connection: Connection, *conditions: ColumnElement[bool]) -> dict[int, LoggedSet]:
    query = select(sets.c.id, *_FIELDS).where(*conditions).order_by(sets.c.at, sets.c.id)
    return {set_id: LoggedSet(*fields) for set_id, *fields in connection.execute(query)}

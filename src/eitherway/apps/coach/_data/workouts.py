"""Planned workouts."""

from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from eitherway.apps.coach._data.tables import workouts
from eitherway.apps.coach._training.workout import Workout

_COLUMNS = ("id", "lifter_id", "day", "jit_strategy")


def add(connection: Connection, workout: Workout, import_id: int | None = None) -> None:
    connection.execute(workouts.insert(), _row(workout) | {"import_id": import_id})


def delete(connection: Connection, workout_id: str) -> None:
    connection.execute(workouts.delete().where(workouts.c.id == workout_id))


def save(connection: Connection, workout: Workout) -> None:
    connection.execute(workouts.update().where(workouts.c.id == workout.id), _row(workout))


def with_id(connection: Connection, workout_id: str) -> Workout | None:
    return next(iter(_newest(connection, workouts.c.id == workout_id, 1)), None)


def latest(connection: Connection, lifter_id: int, limit: int | None) -> list[Workout]:
    return _newest(connection, workouts.c.lifter_id == lifter_id, limit)


def days(connection: Connection, lifter_id: int) -> dict[str, date]:
    """The day that each of a lifter's workouts was planned for, by its id."""
    query = select(workouts.c.id, workouts.c.day).where(workouts.c.lifter_id == lifter_id)
    return {row.id: row.day for row in connection.execute(query)}


def _newest(
    connection: Connection, condition: ColumnElement[bool], limit: int | None
) -> list[Workout]:
    query = select(workouts).where(condition).order_by(workouts.c.id.desc()).limit(limit)
    return [
        Workout(**row["workout"], **{column: row[column] for column in _COLUMNS})
        for row in connection.execute(query).mappings()
    ]


def _row(workout: Workout) -> dict[str, Any]:
    rest = workout.model_dump(mode="json", exclude=set(_COLUMNS))
    return {**workout.model_dump(include=set(_COLUMNS)), "workout": rest}

"""Lifters and their profiles."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection, select

from eitherway.apps.coach._data.tables import database, imports, lifters, sets, weeks, workouts
from eitherway.apps.coach._training.profile import Profile
from eitherway.apps.coach._training.values import one_line
from eitherway.plugin import Problem

MAX_NAME_LENGTH = 60
NOT_STORED = 0
_DEFAULT_NAME = "Me"


class Lifter(NamedTuple):
    id: int
    name: str
    profile: Profile
    link_digest: str | None = None


def everyone(connection: Connection) -> list[Lifter]:
    rows = connection.execute(select(lifters).order_by(lifters.c.id))
    return [Lifter(r.id, r.name, Profile.model_validate(r.profile), r.link_digest) for r in rows]


def with_id(connection: Connection, lifter_id: int) -> Lifter | None:
    return next((lifter for lifter in everyone(connection) if lifter.id == lifter_id), None)


def find(connection: Connection, name: str | None) -> Lifter | None:
    """Find a lifter by name, ignoring case. With no name, return the first lifter."""
    wanted = None if name is None else one_line(name).casefold()
    return next((x for x in everyone(connection) if wanted in (None, x.name.casefold())), None)


def find_or_add(connection: Connection, name: str | None) -> Lifter:
    return find(connection, name) or add(connection, _DEFAULT_NAME if name is None else name)


def chosen(name: str | None) -> Lifter:
    """Find the lifter to act for. In an empty store, return a default one for `stored` to add."""
    with database.reading() as connection:
        if found := find(connection, name):
            return found
        known = ", ".join(lifter.name for lifter in everyone(connection)) or "none yet"
    if name is not None:
        raise Problem(
            f"There is no lifter named {name!r} (there are: {known}). `eitherway coach profile "
            "--lifter NAME` adds one."
        )
    return Lifter(NOT_STORED, _DEFAULT_NAME, Profile())


def stored(lifter: Lifter) -> Lifter:
    if lifter.id != NOT_STORED:
        return lifter
    with database.writing() as connection:
        return find_or_add(connection, None)


def add(connection: Connection, name: str) -> Lifter:
    name, profile = _checked_name(connection, name), Profile()
    new = lifters.insert().values(name=name, profile=profile.model_dump(mode="json"))
    return Lifter(connection.execute(new.returning(lifters.c.id)).scalar_one(), name, profile)


@contextlib.contextmanager
def editing(lifter_id: int) -> Iterator[tuple[Connection, Lifter]]:
    """The lifter as stored, under the write lock, so that no other change can be overwritten."""
    with database.writing() as connection:
        if not (lifter := with_id(connection, lifter_id)):
            raise Problem("That lifter has been deleted.")
        yield connection, lifter


def save(connection: Connection, lifter: Lifter) -> None:
    name = _checked_name(connection, lifter.name, lifter.id)
    changes: dict[str, object] = {"name": name, "profile": lifter.profile.model_dump(mode="json")}
    changes["link_digest"] = lifter.link_digest
    connection.execute(lifters.update().where(lifters.c.id == lifter.id), changes)


def delete(connection: Connection, lifter_id: int) -> None:
    for table in (sets, workouts, imports, weeks):
        connection.execute(table.delete().where(table.c.lifter_id == lifter_id))
    connection.execute(lifters.delete().where(lifters.c.id == lifter_id))


def _checked_name(connection: Connection, name: str, own_id: int | None = None) -> str:
    name = one_line(name)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise Problem(f"A lifter needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    if (taken := find(connection, name)) and taken.id != own_id:
        raise Problem(f"There is already a lifter named {taken.name}. Choose another name.")
    return name

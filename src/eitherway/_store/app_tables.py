"""An app's tables in the store, with migrations of their own."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table

from eitherway._base.settings import Location
from eitherway._store import database, migrations
from eitherway._store.drivers import driver_for


@contextlib.contextmanager
def reading(location: Location, app: str, revisions: Path) -> Iterator[Connection]:
    head = max((file.stem for file in revisions.glob("[0-9]*.py")), default=None)
    if head is None:
        raise ValueError(f"{revisions} holds no revision. Name the first 0001_{app}.py.")
    with database.opened(location) as connection:
        if migrations.needs_upgrade(location, _revision(connection, app), head, app):
            _take_turn(connection, location, app)
            if migrations.needs_upgrade(location, _revision(connection, app), head, app):
                database.upgrade(connection, revisions, f"{app}_version")
            if (reached := _revision(connection, app)) != head:
                raise ValueError(f"The revision in {head}.py is {reached!r}. Name it as its file.")
            connection.commit()
        yield connection


@contextlib.contextmanager
def writing(location: Location, app: str, revisions: Path) -> Iterator[Connection]:
    with reading(location, app, revisions) as connection:
        _take_turn(connection, location, app)
        yield connection
        connection.commit()


def _revision(connection: Connection, app: str) -> str | None:
    if not inspect(connection).has_table(f"{app}_version"):
        return None
    return connection.scalar(select(table(f"{app}_version", column("version_num"))))


def _take_turn(connection: Connection, location: Location, app: str) -> None:
    connection.rollback()
    for statement in driver_for(location).alone(f"eitherway.{app}"):
        connection.exec_driver_sql(statement)

"""An app's tables in the store, through SQLAlchemy, with Alembic migrations of their own."""

import contextlib
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from eitherway._base.settings import Location
from eitherway._store.db.connection import LOCK_TIMEOUT_SECONDS, read_store, with_store
from eitherway._store.db.drivers import driver_for
from eitherway._store.db.errors import NewerFormat, as_store_error

_ALEMBIC_LOCK = threading.Lock()  # Alembic's `op` is one global.


@contextlib.contextmanager
def connect(
    location: Location, app: str, revisions: Path, will_write: bool
) -> Iterator[sa.Connection]:
    """Migrate the app's tables if they are behind, and yield a connection to them."""
    head = max((file.stem for file in revisions.glob("[0-9]*.py")), default=None)
    if head is None:
        raise ValueError(f"{revisions} holds no revision. Name the first 0001_{app}.py.")
    with opened(location, for_reading=not will_write) as connection:
        if _revision(connection, app) != head:
            _begin_exclusive(connection, location, app)
            # Read again under the lock: another process may have migrated meanwhile.
            if (found := _revision(connection, app)) > head:
                raise NewerFormat(location, app, found)
            _upgrade(connection, revisions, app)
            if (reached := _revision(connection, app)) != head:
                raise ValueError(f"The revision in {head}.py is {reached!r}. Name it as its file.")
            connection.commit()
        if will_write:
            _begin_exclusive(connection, location, app)
        yield connection
        if will_write:
            connection.commit()


@contextlib.contextmanager
def opened(location: Location, *, for_reading: bool = False) -> Iterator[sa.Connection]:
    """Open a SQLAlchemy connection to the store. Raises `StoreError`."""
    # Apps' views read the log, so it must exist. Any revision of it will do.
    if not read_store(location, lambda sql: sql.has_table("eitherway_version")):
        with_store(location, lambda sql: None)
    try:
        with _engine(location, for_reading).connect() as connection:
            yield connection
    except SQLAlchemyError as error:
        raise as_store_error(location, error) from None


@cache
def _engine(location: Location, for_reading: bool = False) -> sa.Engine:
    driver = driver_for(location)
    engine = sa.create_engine(
        f"{driver.dialect}://",
        creator=lambda: driver.connect(
            LOCK_TIMEOUT_SECONDS, None, for_sqlalchemy=True, for_reading=for_reading
        ),
        poolclass=sa.NullPool,
    )
    if first := driver.after_begin.replace("%", "%%"):
        sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(first))
    return engine


def _revision(connection: sa.Connection, app: str) -> str:
    if not sa.inspect(connection).has_table(f"{app}_version"):
        return ""
    return connection.scalar(sa.select(sa.table(f"{app}_version", sa.column("version_num")))) or ""


def _begin_exclusive(connection: sa.Connection, location: Location, app: str) -> None:
    connection.rollback()
    for statement in driver_for(location).begin_exclusive(f"eitherway.{app}"):
        connection.exec_driver_sql(statement)


def _upgrade(connection: sa.Connection, revisions: Path, app: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": f"{app}_version"})
    config.set_main_option("path_separator", "newline")
    scripts = Path(__file__).with_name("alembic")
    for option, folder in (("script_location", scripts), ("version_locations", revisions)):
        config.set_main_option(option, str(folder).replace("%", "%%"))
    with _ALEMBIC_LOCK:
        command.upgrade(config, "head")

"""The store through SQLAlchemy, migrated to the newest schema."""

import contextlib
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import SQLAlchemyError

from eitherway._base.settings import Location
from eitherway._store import migrations
from eitherway._store.connection import PATIENCE_SECONDS
from eitherway._store.drivers import driver_for
from eitherway._store.errors import as_store_error

_MIGRATIONS = Path(migrations.__file__).parent
_migrating = threading.Lock()  # Alembic's `op` is one global.


@contextlib.contextmanager
def opened(location: Location) -> Iterator[Connection]:
    """A connection to an up-to-date store. Raises `StoreError`."""
    with contextlib.ExitStack() as stack:
        try:
            connection = stack.enter_context(_engine(location).connect())
            _bring_up_to_date(connection, location)
        except Exception as error:
            raise as_store_error(location, error) from None
        try:
            yield connection
        except SQLAlchemyError as error:
            raise as_store_error(location, error) from None


@cache
def _engine(location: Location) -> Engine:
    driver = driver_for(location)
    return create_engine(
        f"{driver.dialect}://",
        creator=lambda: driver.connect(PATIENCE_SECONDS, for_sqlalchemy=True),
        poolclass=NullPool,
    )


def _bring_up_to_date(connection: Connection, location: Location) -> None:
    driver, raw = driver_for(location), connection.connection.driver_connection
    revision = driver.revision(raw)
    connection.connection.rollback()
    if not migrations.needs_upgrade(location, revision):
        return
    for statement in driver.before_migrating:
        connection.exec_driver_sql(statement)
    if migrations.needs_upgrade(location, driver.revision(raw)):  # Another may have come first.
        upgrade(connection, _MIGRATIONS / "versions", migrations.VERSION_TABLE)
    connection.commit()


def upgrade(connection: Connection, revisions: Path, version_table: str) -> None:
    """Apply a folder of revisions, on a connection that holds the write lock."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": version_table})
    config.set_main_option("path_separator", "newline")
    for option, folder in (("script_location", _MIGRATIONS), ("version_locations", revisions)):
        config.set_main_option(option, str(folder).replace("%", "%%"))
    with _migrating:
        command.upgrade(config, "head")

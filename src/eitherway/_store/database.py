"""The store through SQLAlchemy, migrated to the newest schema."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.util import CommandError
from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import SQLAlchemyError

from eitherway._base.settings import Location
from eitherway._store import migrations, sqlite
from eitherway._store.errors import explained

_LOCK_WAIT_SECONDS = 5.0


@contextlib.contextmanager
def opened(location: Location) -> Iterator[Connection]:
    """A connection to an up-to-date store. Raises `StoreError`."""
    file = sqlite.file_of(location)
    engine = create_engine(
        "sqlite://",
        creator=lambda: sqlite.connect(file, wait=_LOCK_WAIT_SECONDS),
        poolclass=NullPool,
    )
    try:
        connection = engine.connect()
    except (SQLAlchemyError, OSError) as error:
        raise explained(location, error) from None
    try:
        with connection:
            _migrate(connection, location)
            yield connection
    except (SQLAlchemyError, CommandError) as error:
        raise explained(location, error) from None


def _migrate(connection: Connection, location: Location) -> None:
    options = {"version_table": migrations.VERSION_TABLE}
    found = MigrationContext.configure(connection, opts=options).get_current_revision()
    if not migrations.needs_upgrade(location, found):
        return
    config = Config(attributes={"connection": connection})
    folder = str(Path(migrations.__file__).parent)
    config.set_main_option("script_location", folder.replace("%", "%%"))
    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    # Alembic looks at the version again under this lock, so two processes cannot both migrate.
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    command.upgrade(config, "head")
    connection.commit()

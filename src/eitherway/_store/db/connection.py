"""Connects to a store, and keeps its schema up to date."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from eitherway._base.settings import Location
from eitherway._store.db import migrations
from eitherway._store.db.drivers import Driver, driver_for
from eitherway._store.db.errors import StoreError, as_store_error
from eitherway._store.db.read_only import ReadOnlySql
from eitherway._store.db.sql import Sql

T = TypeVar("T")

LOCK_TIMEOUT_SECONDS = 10.0
"""How long a command or an override waits for a locked store."""

SERVER_TIMEOUT_SECONDS = 5.0
"""How long an app's process waits for a server's reply before it reconnects."""

# Short, since `fork` waits for any thread that is inside SQLite. Callers retry.
_LOCK_WAIT_SECONDS = 0.1


class Connection:
    """A connection that opens when needed, and again after an error."""

    def __init__(
        self,
        location: Location,
        timeout: float | None = None,
        *,
        as_found: bool = False,
        read_only: bool = False,
    ) -> None:
        """Nothing connects until `use`.

        Args:
            timeout: How long a server may take over one statement.
            as_found: Neither migrate the store nor check its format, for a reader that must try.
            read_only: Change nothing, and read an older or missing store as if it were current.
        """
        self._location = location
        self._timeout = timeout
        self._as_found, self._read_only = as_found, read_only
        self._sql: Sql | None = None
        self._identity: object = None
        self._lock: Any = None

    def store_exists(self) -> bool:
        return driver_for(self._location).identity() is not None

    @contextlib.contextmanager
    def use(self) -> Iterator[Sql]:
        """Raises `StoreError`."""
        driver = driver_for(self._location)
        self._lock = self._lock or driver.lock()
        with self._lock:
            try:
                if driver.identity() != self._identity:  # Writes to a deleted file would vanish.
                    self._disconnect()
                sql = self._sql or self._connect(driver)
                # Each time: in a rolling deploy the format can change under us.
                if isinstance(sql, ReadOnlySql):
                    sql.adapt()
                elif not self._as_found:
                    migrations.require_compatible(sql)
                yield sql
                if self._read_only and driver.identity() != self._identity:
                    raise StoreError(self._location, "it keeps changing", "Try again.", "locked")
            except Exception as error:
                self._disconnect()
                raise as_store_error(self._location, error) from None

    def run(self, work: Callable[[Sql], T]) -> T:
        """Do some work, retrying while the store is locked. Raises `StoreError`."""
        until = time.monotonic() + LOCK_TIMEOUT_SECONDS
        while True:
            try:
                with self.use() as sql:
                    return work(sql)
            except StoreError as error:
                if error.kind != "locked" or time.monotonic() > until:
                    raise
                time.sleep(0.02)

    def close(self) -> None:
        if self._lock and self._lock.acquire(timeout=0.5):  # A hung server must not hold up exit.
            self._disconnect()
            self._lock.release()

    def _connect(self, driver: Driver) -> Sql:
        for_reading, self._identity = self._as_found or self._read_only, driver.identity()
        connection = driver.connect(
            _LOCK_WAIT_SECONDS, self._timeout, for_sqlalchemy=False, for_reading=for_reading
        )
        kind = ReadOnlySql if self._read_only else Sql
        sql = self._sql = kind(self._location, driver, connection)
        if not for_reading:
            migrations.upgrade(sql)
            self._identity = driver.identity()
        return sql

    def _disconnect(self) -> None:
        sql, self._sql = self._sql, None
        if sql:
            with contextlib.suppress(Exception):
                sql.connection.close()


def with_store(location: Location, work: Callable[[Sql], T], timeout: float | None = None) -> T:
    """Do some work on a connection of its own. Raises `StoreError`."""
    with contextlib.closing(Connection(location, timeout)) as connection:
        return connection.run(work)


def read_store(location: Location, work: Callable[[Sql], T]) -> T:
    """Like `with_store`, for work that only reads. It never creates or migrates the store."""
    with contextlib.closing(Connection(location, read_only=True)) as connection:
        return connection.run(work)

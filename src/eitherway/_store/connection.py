"""SQL straight on the driver, for what an app's own process runs.

Importing SQLAlchemy and Alembic costs half a second of the GIL, which the first calls would pay
for with their deadlines. So they are loaded here only to migrate a store.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from eitherway._base.settings import Location
from eitherway._store.drivers import Driver, driver_for, importing
from eitherway._store.errors import StoreError, as_store_error
from eitherway._store.migrations import VERSION_TABLE, needs_upgrade

T = TypeVar("T")

PATIENCE_SECONDS = 10.0
"""How long someone who needs the store waits for a lock on it."""

# Short, since `fork` waits for whoever is inside SQLite. Callers retry.
_LOCK_WAIT_SECONDS = 0.1
_MAX_ROWS_A_STATEMENT = 1024


class Sql:
    """Runs statements that are the same on both databases, with parameters written `?`."""

    def __init__(self, location: Location, driver: Driver, connection: Any) -> None:
        self.location = location
        self.driver = driver
        self.connection = connection

    def read(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return list(self.driver.execute(self.connection, sql, parameters).fetchall())

    def run(self, sql: str, *parameters: object) -> int:
        """The number of rows changed."""
        return int(self.driver.execute(self.connection, sql, parameters).rowcount)

    def insert(
        self, table: str, columns: tuple[str, ...], rows: Sequence[Sequence[Any]], conflict: str
    ) -> None:
        """Many rows a statement, in powers of two so that few statements need compiling.

        `executemany` gives up the GIL for each row, and beside a busy thread it takes 5 ms to get
        it back: 200 rows a second.
        """
        most = min(
            _MAX_ROWS_A_STATEMENT, self.driver.max_parameters(self.connection) // len(columns)
        )
        start = 0
        while left := len(rows) - start:
            size = 1 << min(left, most).bit_length() - 1
            values = [*chain.from_iterable(rows[start : start + size])]
            self.driver.execute(self.connection, _insert(table, columns, size, conflict), values)
            start += size

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """On an error, `Connection` drops the connection, and that rolls it back."""
        self.run(self.driver.begin)
        # In a rolling deploy, a newer release may have migrated the store since we connected.
        needs_upgrade(self.location, self.read(f"SELECT version_num FROM {VERSION_TABLE}")[0][0])
        yield
        self.run("COMMIT")


class Connection:
    """A connection that opens when needed, and again after an error."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._sql: Sql | None = None
        self._identity: object = None
        self._lock: Any = None

    def exists(self) -> bool:
        return driver_for(self._location).identity() is not None

    @contextlib.contextmanager
    def connected(self) -> Iterator[Sql]:
        """Raises `StoreError`."""
        driver = driver_for(self._location)
        self._lock = self._lock or driver.lock()
        with self._lock:
            try:
                if driver.identity() != self._identity:  # Writes to a deleted file would vanish.
                    self._disconnect()
                yield self._sql or self._connect(driver)
            except Exception as error:
                self._disconnect()
                raise as_store_error(self._location, error) from None

    def close(self) -> None:
        if self._lock and self._lock.acquire(timeout=0.5):  # A hung server must not hold up exit.
            self._disconnect()
            self._lock.release()

    def _connect(self, driver: Driver) -> Sql:
        sql = self._sql = Sql(self._location, driver, driver.connect(_LOCK_WAIT_SECONDS))
        driver.prepare(sql.connection)
        if needs_upgrade(self._location, driver.revision(sql.connection)):
            # `fork` already waits for a link to SQLite, and a second lock could deadlock with it.
            with contextlib.nullcontext() if isinstance(self._location, Path) else importing:
                from eitherway._store.database import opened

                with opened(self._location):
                    pass
        self._identity = driver.identity()
        return sql

    def _disconnect(self) -> None:
        sql, self._sql = self._sql, None
        if sql:
            with contextlib.suppress(Exception):
                sql.connection.close()


def with_store(location: Location, work: Callable[[Sql], T]) -> T:
    """Do some work on a connection of its own, waiting out a lock. Raises `StoreError`."""
    link, until = Connection(location), time.monotonic() + PATIENCE_SECONDS
    try:
        while True:
            try:
                with link.connected() as sql:
                    return work(sql)
            except StoreError as error:
                if error.kind != "locked" or time.monotonic() > until:
                    raise
                time.sleep(0.02)
    finally:
        link.close()


def placeholders(count: int) -> str:
    """A bracketed list of parameters, for `IN` or `VALUES`."""
    return f"({', '.join('?' * count)})"


@lru_cache
def _insert(table: str, columns: tuple[str, ...], rows: int, conflict: str) -> str:
    values = ", ".join([placeholders(len(columns))] * rows)
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES {values} ON CONFLICT {conflict}"

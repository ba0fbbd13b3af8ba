"""The few statements that an app's own process runs, straight on the driver.

Importing SQLAlchemy and Alembic costs half a second of the GIL, which the first calls would pay
for with their deadlines. So they are loaded here only to upgrade an older store.
"""

import contextlib
import sqlite3
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

from eitherway._base.labels import MODES, Mode
from eitherway._base.process import at_fork, fork_lock
from eitherway._base.settings import Location
from eitherway._store import sqlite
from eitherway._store.errors import explained
from eitherway._store.migrations import needs_upgrade
from eitherway._store.record import MODEL_COLUMNS, RULE_COLUMNS, Row

# Short, since `fork` waits for whoever is inside the driver. Callers retry.
_LOCK_WAIT_SECONDS = 0.1
_MAX_ROWS_A_STATEMENT = 1024

_open: set["Link"] = set()


def _disconnect_all() -> None:
    for link in list(_open):
        link.disconnect()


# SQLite's locks belong to a process, and a connection carried over `fork` can corrupt the file.
# Handlers run last first: `fork` takes the lock, then closes every connection.
at_fork(before=_disconnect_all)
_in_driver = fork_lock()


class Link:
    """A connection that opens when needed. Every method raises `StoreError` and may be retried."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None

    def exists(self) -> bool:
        return not isinstance(self._location, Path) or _inode(self._location) is not None

    def modes(self) -> dict[str, Mode]:
        with self._connected() as connection:
            stored = connection.execute("SELECT decision, mode FROM eitherway_modes").fetchall()
        return {decision: mode for decision, mode in stored if mode in MODES}

    def write(self, rows: Sequence[Row]) -> None:
        """Store records in one transaction. Writing one twice does no harm."""
        with self._connected() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            # Rule-only rows go first: a shadow call's full row replaces its own.
            for columns in (RULE_COLUMNS, RULE_COLUMNS + MODEL_COLUMNS):
                most = connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // len(columns)
                for chunk in _chunks([row for row in rows if len(row) == len(columns)], most):
                    connection.execute(_insert(columns, len(chunk)), [*chain.from_iterable(chunk)])

    def count_drops(self, batch: str, records: int) -> None:
        with self._connected() as connection:
            connection.execute(
                "INSERT INTO eitherway_drops (id, created_at, records) VALUES (?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET records = excluded.records",
                [batch, time.time(), records],
            )

    def add_override(self, record_id: str, decision: str, value: str) -> None:
        with self._connected() as connection:
            connection.execute("PRAGMA synchronous = FULL")  # It must survive a power cut too.
            connection.execute(
                "INSERT INTO eitherway_overrides (record_id, decision, created_at, value) "
                "VALUES (?, ?, ?, ?)",
                [record_id, decision, time.time(), value],
            )

    def close(self) -> None:
        with _in_driver:
            self.disconnect()

    def disconnect(self) -> None:
        connection, self._connection = self._connection, None
        _open.discard(self)
        if connection:
            with contextlib.suppress(sqlite3.Error):
                connection.close()

    @contextlib.contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        file = sqlite.file_of(self._location)
        with _in_driver:
            try:
                if _inode(file) != self._inode:  # Deleted or replaced: writes to it would vanish.
                    self.disconnect()
                yield self._connection or self._connect(file)
            except Exception as error:
                self.disconnect()
                raise explained(file, error) from error

    def _connect(self, file: Path) -> sqlite3.Connection:
        connection = self._connection = sqlite.connect(file, wait=_LOCK_WAIT_SECONDS)
        _open.add(self)
        if sqlite.revision(connection) is None:
            sqlite.create_log(connection)
        if needs_upgrade(file, sqlite.revision(connection)):
            from eitherway._store.database import opened

            with opened(file):
                pass
        connection.execute("PRAGMA synchronous = NORMAL")
        self._inode = _inode(file)
        return connection


def _inode(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except OSError:
        return None


def _chunks(rows: list[Row], most: int) -> Iterator[list[Row]]:
    """Many rows a statement, in powers of two so that few statements need compiling.

    `executemany` gives up the GIL for each row, and beside a busy thread it takes 5 ms to get it
    back: 200 rows a second.
    """
    start = 0
    while left := len(rows) - start:
        size = 1 << min(left, most, _MAX_ROWS_A_STATEMENT).bit_length() - 1
        yield rows[start : start + size]
        start += size


@lru_cache
def _insert(columns: tuple[str, ...], rows: int) -> str:
    values = ", ".join([f"({', '.join('?' * len(columns))})"] * rows)
    changes = ", ".join(f"{column} = excluded.{column}" for column in columns[1:])
    conflict = "NOTHING" if columns == RULE_COLUMNS else f"UPDATE SET {changes}"
    return (
        f"INSERT INTO eitherway_records ({', '.join(columns)}) VALUES {values} "
        f"ON CONFLICT (id) DO {conflict}"
    )

"""The store as a SQLite file."""

import contextlib
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from eitherway._base.settings import current
from eitherway._base.threads import new_lock

# With a write-ahead log readers never wait, and a killed process leaves the file whole.
_WRITE_AHEAD = "PRAGMA journal_mode = WAL"

IN_USE = new_lock()
"""Held while one of the log's connections is in use, so that `fork` can wait and close them all."""

_generation = 0
_open: set[sqlite3.Connection] = set()


class _Connection(sqlite3.Connection):
    def close(self) -> None:
        _open.discard(self)
        super().close()


def close_all() -> None:
    """SQLite's locks belong to a process: a connection carried over `fork` can corrupt the file."""
    global _generation
    _generation += 1
    for connection in list(_open):
        with contextlib.suppress(sqlite3.Error):
            connection.close()


class SQLite:
    dialect = "sqlite"
    begin = "BEGIN IMMEDIATE"
    for_update = ""
    durably = "PRAGMA synchronous = FULL"
    before_migrating: tuple[str, ...] = (_WRITE_AHEAD, begin)
    find_table = "SELECT 1 FROM sqlite_master WHERE name = ?"
    ddl: Mapping[str, str] = {
        "serial": "INTEGER",
        "float": "DOUBLE",
        "bytes": "BLOB",
        "without_rowid": "WITHOUT ROWID",
        "created_at_in_whole_seconds": "CAST(created_at AS INTEGER)",
        "created_at_as_timestamp": "strftime('%Y-%m-%dT%H:%M:%fZ', created_at, 'unixepoch')",
    }

    def __init__(self, file: Path) -> None:
        self._file = file

    def lock(self) -> threading.Lock:
        return IN_USE

    def begin_exclusive(self, name: str) -> tuple[str, ...]:
        return (self.begin,)

    def connect(
        self, wait: float, timeout: float | None = None, *, for_sqlalchemy: bool = False
    ) -> sqlite3.Connection:
        make_folder(self._file.parent)
        connection = sqlite3.connect(
            self._file,
            timeout=wait,
            isolation_level=None,
            check_same_thread=False,
            factory=_Connection,
        )
        if not for_sqlalchemy:
            try:
                connection.execute("PRAGMA synchronous = NORMAL")
                connection.execute("PRAGMA secure_delete = ON").fetchall()  # For `forget`.
            except sqlite3.Error:
                connection.close()
                raise
            _open.add(connection)
        return connection

    def identity(self) -> object:
        try:
            return self._file.stat().st_ino, _generation
        except OSError:
            return None

    def execute(self, connection: sqlite3.Connection, sql: str, parameters: Sequence[Any]) -> Any:
        return connection.execute(sql, parameters)

    def max_parameters(self, connection: sqlite3.Connection) -> int:
        return connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # The log holds users' input.
    # A folder that already holds other things is not ours to hide from git.
    if folder == current().home and not any(folder.iterdir()):
        with contextlib.suppress(OSError):
            (folder / ".gitignore").write_text("*\n")

"""The store as a SQLite file."""

import contextlib
import os
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from eitherway._base import private
from eitherway._base.threads import new_lock
from eitherway._store.db.errors import StoreError
from eitherway._store.db.home import make_folder

# With a write-ahead log readers never wait, and a killed process leaves the file whole.
_WRITE_AHEAD = "PRAGMA journal_mode = WAL"
_NO_LOCKS = "vfs=win32-none" if os.name == "nt" else "vfs=unix-none"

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
    begin_durably: tuple[str, ...] = ("PRAGMA synchronous = FULL", begin)
    after_begin = ""
    before_migrating: tuple[str, ...] = (_WRITE_AHEAD, begin)
    find_table = "SELECT 1 FROM sqlite_master WHERE name = ?"
    ddl: Mapping[str, str] = {
        "serial": "INTEGER",
        "float": "DOUBLE",
        "bytes": "BLOB",
        "stored": "main.",
        "replace_log_view": "DROP VIEW eitherway_log;\nCREATE VIEW eitherway_log",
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
        self, wait: float, timeout: float | None, *, for_sqlalchemy: bool, for_reading: bool
    ) -> sqlite3.Connection:
        if _may(os.F_OK, self._file) and not _may(os.R_OK, self._file):
            fix = "Run as the user who owns it, or set EITHERWAY_HOME to a folder of your own."
            raise StoreError(self._file, "this user may not read it", fix)
        if not for_reading:
            self._make_private()
        uri = self._uri_for_reading() if for_reading else self._file.resolve().as_uri()
        connection = sqlite3.connect(
            uri,
            uri=True,
            timeout=wait,
            isolation_level=None,
            check_same_thread=False,
            factory=_Connection,
        )
        if uri.endswith(_NO_LOCKS):  # SQLite then indexes the -wal in memory, and needs no -shm.
            connection.execute("PRAGMA locking_mode = EXCLUSIVE").fetchall()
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
            status = self._file.stat()
            # A reader that holds no lock must start again once a writer has come.
            is_unlocked = not self._is_writable() and not self._beside("-shm").exists()
        except OSError:
            return None
        return status.st_ino, _generation, is_unlocked and status.st_mtime_ns

    def execute(self, connection: sqlite3.Connection, sql: str, parameters: Sequence[Any]) -> Any:
        return connection.execute(sql, parameters)

    def max_parameters(self, connection: sqlite3.Connection) -> int:
        return connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER)

    def _make_private(self) -> None:
        """Never opens a file that exists: closing it would drop all this process's locks on it."""
        make_folder(self._file.parent)
        with contextlib.suppress(FileExistsError):  # SQLite gives the -wal and -shm its mode.
            os.close(os.open(self._file.resolve(), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        if not private.is_shared(self._file):
            for suffix in ("", "-wal", "-shm"):
                private.restrict(self._beside(suffix))

    def _uri_for_reading(self) -> str:
        """Leaves no file behind: a -wal or -shm of another user's would shut the owner out."""
        try:
            self._file.stat()
        except FileNotFoundError:  # Any other error is not an empty store.
            return ":memory:"
        if self._is_writable():  # Only such a connection removes the two when it is the last.
            options = "mode=rw"
        elif self._beside("-shm").exists() and self._beside("-wal").exists():
            options = "mode=ro"
        elif self._beside("-wal").exists() and self._beside("-wal").stat().st_size:
            options = f"mode=ro&{_NO_LOCKS}"
        else:
            options = "immutable=1"
        return f"{self._file.resolve().as_uri()}?{options}"

    def _is_writable(self) -> bool:
        return _may(os.W_OK, self._file) and _may(os.W_OK, self._file.parent)

    def _beside(self, suffix: str) -> Path:
        return Path(f"{self._file.resolve()}{suffix}")


def _may(access: int, path: Path) -> bool:
    return os.access(path, access, effective_ids=os.access in os.supports_effective_ids)

"""The store as a SQLite file."""

import contextlib
import sqlite3
import threading
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from eitherway._base.process import at_fork, fork_lock
from eitherway._base.settings import current
from eitherway._store.migrations import VERSION_TABLE

# With a write-ahead log readers never wait, and a killed process leaves the file whole.
_WRITE_AHEAD = "PRAGMA journal_mode = WAL"

_generation = 0
_open: set[sqlite3.Connection] = set()


class _Connection(sqlite3.Connection):
    def close(self) -> None:
        _open.discard(self)
        super().close()


def _close_all() -> None:
    global _generation
    _generation += 1
    for connection in list(_open):
        with contextlib.suppress(sqlite3.Error):
            connection.close()


# SQLite's locks belong to a process, and a connection carried over `fork` can corrupt the file.
# Handlers run last first: `fork` takes the lock, then closes every link's connection.
at_fork(before=_close_all)
_in_use = fork_lock()


class SQLite:
    dialect = "sqlite"
    begin = "BEGIN IMMEDIATE"
    for_update = ""
    durably = "PRAGMA synchronous = FULL"
    before_migrating: tuple[str, ...] = (_WRITE_AHEAD, begin)

    def __init__(self, file: Path) -> None:
        self._file = file

    def lock(self) -> threading.Lock:
        return _in_use

    def alone(self, name: str) -> tuple[str, ...]:
        return (self.begin,)

    def connect(self, wait: float, *, for_sqlalchemy: bool = False) -> sqlite3.Connection:
        make_folder(self._file.parent)
        connection = sqlite3.connect(
            self._file, wait, isolation_level=None, check_same_thread=False, factory=_Connection
        )
        if not for_sqlalchemy:
            _open.add(connection)
        return connection

    def identity(self) -> object:
        try:
            return self._file.stat().st_ino, _generation
        except OSError:
            return None

    def revision(self, connection: sqlite3.Connection) -> str | None:
        exists = "SELECT 1 FROM sqlite_master WHERE name = ?"
        if not connection.execute(exists, [VERSION_TABLE]).fetchall():
            return None
        found = connection.execute(f"SELECT version_num FROM {VERSION_TABLE}").fetchall()
        return str(found[0][0]) if found else None

    def prepare(self, connection: sqlite3.Connection) -> None:
        """A new file gets the newest schema at once, with no need of Alembic."""
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON").fetchall()  # Forgotten means gone.
        if self.revision(connection) is not None:
            return
        connection.execute(_WRITE_AHEAD).fetchall()
        script = files(__package__).joinpath("new_sqlite_log.sql").read_text(encoding="utf-8")
        with connection:
            connection.execute(self.begin)
            if self.revision(connection) is None:  # Another process may just have done it.
                for statement in script.split(";"):
                    connection.execute(statement)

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

"""Opens the SQLite file, for the writer and for SQLAlchemy alike."""

import contextlib
import sqlite3
from importlib.resources import files
from pathlib import Path

from eitherway._base.settings import Location, current
from eitherway._store.errors import StoreError
from eitherway._store.migrations import VERSION_TABLE


def file_of(location: Location) -> Path:
    if isinstance(location, Path):
        return location
    raise StoreError(
        location,
        "it is not the URL of a SQLite file",
        "Set EITHERWAY_STORE to sqlite:///PATH or off, or leave it unset.",
    )


def connect(file: Path, *, wait: float) -> sqlite3.Connection:
    """A connection in autocommit mode, which waits for a lock for `wait` seconds."""
    _make_folder(file.parent)
    return sqlite3.connect(file, timeout=wait, isolation_level=None, check_same_thread=False)


def revision(connection: sqlite3.Connection) -> str | None:
    """The newest migration that has been applied, or None if the file has no log yet."""
    exists = "SELECT 1 FROM sqlite_master WHERE name = ?"
    if not connection.execute(exists, [VERSION_TABLE]).fetchall():
        return None
    found = connection.execute(f"SELECT version_num FROM {VERSION_TABLE}").fetchall()
    return str(found[0][0]) if found else None


def create_log(connection: sqlite3.Connection) -> None:
    """Lay down the newest schema at once, unless another process has just done so."""
    # With a write-ahead log readers never wait, and a killed process leaves the file whole.
    connection.execute("PRAGMA journal_mode = WAL").fetchall()
    script = files(__package__).joinpath("new_sqlite_log.sql").read_text(encoding="utf-8")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if revision(connection) is None:
            for statement in script.split(";"):
                connection.execute(statement)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # The log holds users' input.
    # A folder that already holds other things is not ours to hide from git.
    if folder == current().home and not any(folder.iterdir()):
        with contextlib.suppress(OSError):
            (folder / ".gitignore").write_text("*\n")

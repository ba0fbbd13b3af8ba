"""Keeps each row's outcome as soon as it comes, so that `run --resume` pays for none twice.

The partial results cannot do that: they are in order, so one slow row holds back a thousand.
"""

import contextlib
import hashlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eitherway._base.jsonable import encode, snapshot
from eitherway._base.problem import Problem
from eitherway._base.threads import new_lock
from eitherway._cli.batch.results import partial_of
from eitherway._cli.terminal import print_error

# The exclusive lock keeps a second run out, and ends with the process.
_SET_UP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS outcomes (line INTEGER PRIMARY KEY, decision, digest, outcome);
CREATE TABLE IF NOT EXISTS setups (setup PRIMARY KEY);
COMMIT;
"""


class Journal:
    def __init__(self, connection: sqlite3.Connection, decision: str, partial: Path) -> None:
        self._connection, self._decision, self._partial = connection, decision, partial
        self._lock = new_lock()
        self._is_closed = False

    def find(self, line: int, values: dict[str, Any]) -> dict[str, Any] | None:
        """The outcome that an earlier run got. Raises `Problem` if that was for something else."""
        found = self._run("SELECT decision, digest, outcome FROM outcomes WHERE line = ?", line)
        if not found:
            return None
        ((decision, digest, outcome),) = found
        again = f"To start again, delete {self._partial} and leave out --resume."
        if decision != self._decision:
            raise Problem(f"{self._partial} holds the results of {decision!r}. {again}")
        if digest != _digest(values):
            raise Problem(f"Line {line} of the input has changed since it was answered. {again}")
        fields: dict[str, Any] = json.loads(outcome)
        return fields

    def add(self, line: int, values: dict[str, Any], outcome: dict[str, Any]) -> None:
        row = line, self._decision, _digest(values), json.dumps(outcome)
        self._run("INSERT INTO outcomes VALUES (?, ?, ?, ?)", *row)

    def last_line(self) -> int:
        """0 if it is empty."""
        return int(self._run("SELECT max(line) FROM outcomes")[0][0] or 0)

    def add_setup(self, setup: str) -> list[str]:
        """Keep how this run answers, and return the other ways that earlier ones did."""
        self._run("INSERT OR IGNORE INTO setups VALUES (?)", setup)
        return [other for (other,) in self._run("SELECT setup FROM setups") if other != setup]

    def clear(self) -> None:
        self._run("DELETE FROM outcomes")
        self._run("DELETE FROM setups")

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._connection.close()

    def _run(self, sql: str, *parameters: object) -> list[Any]:
        with self._lock:  # After Ctrl-C, rows that were in flight may still end.
            return [] if self._is_closed else self._connection.execute(sql, parameters).fetchall()


def is_interrupted(output: Path) -> bool:
    return partial_of(output).exists() or _file_of(output).exists()


@contextlib.contextmanager
def opened(output: Path, decision: str, *, resume: bool) -> Iterator[Journal]:
    """Once the block ends without an error, the partial results become `output`."""
    partial, file = partial_of(output), _file_of(output)
    if partial.exists() and not file.exists():
        raise Problem(
            f"{partial} holds the results of an interrupted run, which cannot be resumed without "
            f"{file}. Move or delete it to start again."
        )
    connection = sqlite3.connect(file, timeout=0, isolation_level=None, check_same_thread=False)
    with contextlib.closing(Journal(connection, decision, partial)) as journal:
        try:
            connection.executescript(_SET_UP)
            if not resume and journal.last_line() and partial.exists():
                raise Problem(
                    f"{partial} holds the results of an interrupted run. Add --resume to go on "
                    "with it, or delete it to start again."
                )
            if not resume:
                journal.clear()
            yield journal
        except KeyboardInterrupt:
            print_error(f"Interrupted. The results so far are in {partial}. --resume goes on.")
            raise
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise Problem(f"Another run is writing {output}. Let it finish.") from None
            raise Problem(f"{file}, which --resume needs, cannot be used: {error}.") from None
        partial.replace(output)
    file.unlink()


def _file_of(output: Path) -> Path:
    partial = partial_of(output)
    return partial.with_name(f"{partial.name}.journal")


def _digest(values: dict[str, Any]) -> bytes:
    return hashlib.sha256(encode(snapshot(values))).digest()[:16]

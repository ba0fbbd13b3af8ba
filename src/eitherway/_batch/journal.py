"""Keeps each row's outcome as soon as it comes, so that `run --resume` pays for none twice.

The partial results cannot do that: they are in order, so one slow row holds back a thousand.
"""

import contextlib
import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eitherway._base.jsonable import encode, snapshot
from eitherway._base.private import owner_only
from eitherway._base.problem import Problem
from eitherway._base.threads import new_lock
from eitherway._batch.results import partial_of
from eitherway._batch.resume import Setup, is_worth_retrying

# The exclusive lock keeps a second run out, and ends with the process.
_SET_UP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS outcomes (line INTEGER PRIMARY KEY, decision, digest, outcome);
CREATE TABLE IF NOT EXISTS runs (setup PRIMARY KEY);
COMMIT;
"""


class Journal:
    def __init__(self, connection: sqlite3.Connection, decision: str, output: Path) -> None:
        self._connection, self._decision = connection, decision
        self.output, self.partial = output, partial_of(output)
        self._lock = new_lock()
        self._is_closed = False

    def find(
        self, line: int, values: dict[str, Any], tags: dict[str, Any]
    ) -> dict[str, Any] | None:
        """Return an earlier run's outcome. Raises `Problem` if that run had another input."""
        found = self._run("SELECT decision, digest, outcome FROM outcomes WHERE line = ?", line)
        if not found:
            return None
        ((decision, digest, outcome),) = found
        fields: dict[str, Any] = json.loads(outcome)
        if decision != self._decision:
            raise self._refusal(f"The run to {self.output} holds the results of {decision!r}.")
        if is_worth_retrying(fields):  # 0.2.0 saved these too.
            return None
        has_other_tags = any(tags.get(key) != tag for key, tag in fields.pop("tags", {}).items())
        if digest != _digest(values) or has_other_tags:
            raise self._refusal(f"Line {line} of the input has changed since it was answered.")
        return fields

    def add(
        self, line: int, values: dict[str, Any], tags: dict[str, Any], outcome: dict[str, Any]
    ) -> None:
        row = line, self._decision, _digest(values), json.dumps(outcome | {"tags": tags})
        self._run("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?)", *row)

    def has_paid_answers(self) -> bool:
        paid = "SELECT 1 FROM outcomes WHERE json_extract(outcome, '$.source') = 'llm' LIMIT 1"
        return bool(self._run(paid))

    def last_line(self) -> int:
        return int(self._run("SELECT max(line) FROM outcomes")[0][0] or 0)

    def setups(self) -> list[Setup]:
        return [Setup(*json.loads(setup)) for (setup,) in self._run("SELECT setup FROM runs")]

    def begin(self, setup: Setup) -> None:
        self._run("INSERT OR IGNORE INTO runs VALUES (?)", json.dumps(setup))
        self._run("PRAGMA user_version = 0")  # SQLite's spare integer holds `is_published`.

    def publish(self) -> None:
        """Make the partial results the output."""
        self.partial.replace(self.output)
        self._run("PRAGMA user_version = 1")

    def is_published(self) -> bool:
        """Whether the output is this run's, and not an older one's."""
        return bool(self._run("PRAGMA user_version")[0][0]) and self.output.exists()

    def clear(self) -> None:
        self._run("DELETE FROM outcomes")
        self._run("DELETE FROM runs")

    def delete(self) -> None:
        self.close()
        _file_of(self.output).unlink()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._connection.close()

    def _refusal(self, why: str) -> Problem:
        first = f"delete {self.partial} and " if self.partial.exists() else ""
        return Problem(f"{why} To start again, {first}leave out --resume.")

    def _run(self, sql: str, *parameters: object) -> list[Any]:
        with self._lock:  # After Ctrl-C, rows that were in flight may still end.
            return [] if self._is_closed else self._connection.execute(sql, parameters).fetchall()


def is_unfinished(output: Path) -> bool:
    return partial_of(output).exists() or _file_of(output).exists()


@contextlib.contextmanager
def opened(output: Path, decision: str) -> Iterator[Journal]:
    partial, file = partial_of(output), _file_of(output)
    if partial.exists() and not file.exists():
        raise Problem(
            f"{partial} holds the results of an interrupted run, which cannot be resumed without "
            f"{file}. Move or delete it to start again."
        )
    os.close(owner_only(file, os.O_CREAT | os.O_RDWR))  # SQLite gives its other files this mode.
    connection = sqlite3.connect(file, timeout=0, isolation_level=None, check_same_thread=False)
    with contextlib.closing(Journal(connection, decision, output)) as journal:
        try:
            connection.executescript(_SET_UP)
            yield journal
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise Problem(f"Another run is writing {output}. Let it finish.") from None
            raise Problem(f"{file}, which --resume needs, cannot be used: {error}.") from None


def _file_of(output: Path) -> Path:
    partial = partial_of(output)
    return partial.with_name(f"{partial.name}.journal")


def _digest(values: dict[str, Any]) -> bytes:
    return hashlib.sha256(encode(snapshot(values))).digest()[:16]

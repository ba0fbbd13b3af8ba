"""Runs SQL straight on the database's driver."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from eitherway._base.settings import Location
from eitherway._store.db.drivers import Driver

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
        """Run a statement, and return the number of rows that it changed."""
        return int(self.driver.execute(self.connection, sql, parameters).rowcount)

    def insert(
        self, table: str, columns: tuple[str, ...], rows: Sequence[Sequence[Any]], conflict: str
    ) -> None:
        """Insert rows in batches, sized in powers of two so that few statements need compiling.

        `executemany` gives up the GIL for each row, and beside a busy thread it takes 5 ms to get
        it back: 200 rows a second.
        """
        max_rows = min(
            _MAX_ROWS_A_STATEMENT, self.driver.max_parameters(self.connection) // len(columns)
        )
        start = 0
        while left := len(rows) - start:
            size = 1 << min(left, max_rows).bit_length() - 1
            values = [*chain.from_iterable(rows[start : start + size])]
            self.driver.execute(self.connection, _insert(table, columns, size, conflict), values)
            start += size

    def upsert(self, table: str, columns: tuple[str, ...], rows: Sequence[Sequence[Any]]) -> None:
        """Insert rows, or replace those that have the same first column."""
        changes = ", ".join(f"{column} = excluded.{column}" for column in columns[1:])
        self.insert(table, columns, rows, f"({columns[0]}) DO UPDATE SET {changes}")

    def has_table(self, name: str) -> bool:
        return bool(self.read(self.driver.find_table, name))

    @contextlib.contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        """On an error, `Connection` disconnects, and that rolls the transaction back."""
        for statement in self.driver.begin_durably if durable else (self.driver.begin,):
            self.run(statement)
        yield
        self.run("COMMIT")


def placeholders(count: int) -> str:
    """A bracketed list of parameters, for `IN` or `VALUES`."""
    return f"({', '.join('?' * count)})"


@lru_cache
def _insert(table: str, columns: tuple[str, ...], rows: int, conflict: str) -> str:
    values = ", ".join([placeholders(len(columns))] * rows)
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES {values} ON CONFLICT {conflict}"

"""Reads a store of any older format as if it were current, and changes nothing in it.

Each query gets a `WITH` clause that stands in for what the store lacks: an empty table for each
missing one, and defaults for missing columns. Temporary views would be session state, which a
pooler shares between clients and a replica refuses.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from typing import Any, NoReturn

from eitherway._base.settings import Location
from eitherway._store.db import migrations
from eitherway._store.db.drivers import Driver, driver_for
from eitherway._store.db.errors import StoreError
from eitherway._store.db.sql import Sql
from eitherway._store.db.sqlite import SQLite


class ReadOnlySql(Sql):
    _stand_ins: Sequence[tuple[str, str]] = ()

    def adapt(self) -> None:
        """Follow the store's present format. Raises if it is too new."""
        self._stand_ins, revision = (), ""
        if self.has_table("eitherway_version"):
            revision = migrations.require_compatible(self)
        self._stand_ins = _stand_ins(self.location, revision)

    def read(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        if needed := [f"{table} AS ({query})" for table, query in self._stand_ins if table in sql]:
            rest = f", {sql.removeprefix('WITH ')}" if sql.startswith("WITH ") else f" {sql}"
            sql = f"WITH {', '.join(needed)}{rest}"
        return super().read(sql, *parameters)

    def run(self, *_: object) -> NoReturn:
        raise StoreError(self.location, "it was opened only for reading", "")

    insert = run  # type: ignore[assignment]


@cache
def _stand_ins(location: Location, revision: str) -> list[tuple[str, str]]:
    """Each table that later revisions add or extend, with the query that stands in for it."""
    driver = driver_for(location)
    stored, current = _tables(driver, revision), _tables(driver, migrations.revisions()[-1].stem)
    found = []
    for table, columns in current.items():
        if added := [column for column in columns if column not in stored.get(table, ())]:
            if table in stored:
                query = f"SELECT *, {', '.join(added)} FROM {driver.ddl['stored']}{table}"
            else:
                query = f"SELECT {', '.join(added)} WHERE FALSE"
            found.append((table, query))
    return found


def _tables(driver: Driver, revision: str) -> dict[str, list[str]]:
    """Each table's columns at a revision, as SQL for their defaults, from a dry run in memory."""
    ddl = {**SQLite.ddl, "float": driver.ddl["float"], "bytes": driver.ddl["bytes"]}
    tables: dict[str, list[str]] = {}
    with closing(sqlite3.connect(":memory:")) as scratch:
        for file in migrations.revisions():
            if file.stem <= revision:
                scratch.executescript(file.read_text(encoding="utf-8").format_map(ddl))
        for table, name, kind, default in scratch.execute(
            "SELECT t.name, c.name, c.type, coalesce(c.dflt_value, 'NULL') "
            "FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        ):
            tables.setdefault(table, []).append(f"CAST({default} AS {kind}) AS {name}")
    return tables

"""The log's schema, written once: the SQL files in this folder, applied in order of their names.

A released file never changes. Its name says whether older releases may go on using the store: the
first digit goes up only for a change that would break them. So `0003_usage` only adds, and
`1000_split_records` shuts out every release that has no revision starting with 1.

It is plain SQL, not Alembic, since importing Alembic would cost an app's first calls half a
second of their deadlines. `{name}` stands for an entry of the driver's `ddl`.
"""

from functools import cache
from pathlib import Path

from eitherway._store.db.errors import NewerFormat
from eitherway._store.db.sql import Sql


def upgrade(sql: Sql) -> None:
    """Apply the revisions that the store lacks, all or none, one process at a time."""
    if not _missing(sql):
        return
    for statement in sql.driver.before_migrating:
        sql.run(statement)
    if missing := _missing(sql):  # Another process may have come first.
        for file in missing:
            script = file.read_text(encoding="utf-8").format_map(sql.driver.ddl)
            for statement in filter(str.strip, script.split(";\n")):
                sql.run(statement)
        sql.run("DELETE FROM eitherway_version")
        sql.run("INSERT INTO eitherway_version VALUES (?)", missing[-1].stem)
    sql.run("COMMIT")


def require_compatible(sql: Sql) -> str:
    """Return the store's revision. Raise if it is a newer one that this release cannot follow."""
    found = revision(sql)
    if found[:1] > revisions()[-1].stem[0]:
        raise NewerFormat(sql.location, "eitherway", found)
    return found


@cache
def revisions() -> list[Path]:
    return sorted(Path(__file__).parent.glob("*.sql"))


def _missing(sql: Sql) -> list[Path]:
    applied = revision(sql) if sql.has_table("eitherway_version") else ""
    return [file for file in revisions() if file.stem > applied]


def revision(sql: Sql) -> str:
    return str(sql.read("SELECT max(version_num) FROM eitherway_version")[0][0] or "")

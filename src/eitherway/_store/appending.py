"""Stores a batch of records, exactly once however often it is retried."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from eitherway._store import counts
from eitherway._store.errors import explained
from eitherway._store.link import Sql
from eitherway._store.record import COLUMNS, RULE_COLUMNS, Row

_COMPLETE = f"(id) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in COLUMNS[1:])}"


@dataclass(frozen=True)
class Batch:
    writer: str
    number: int
    rows: list[Row]
    dropped: int
    """All the records that this writer has dropped so far."""


def append(sql: Sql, batch: Batch, *, one_by_one: bool = False) -> int:
    """Returns how many records the database refused, which only `one_by_one` can survive."""
    with sql.transaction():
        # A commit can succeed and its reply be lost. The writer's last number tells.
        is_new = sql.run(
            "INSERT INTO eitherway_writers (id, seen_at, batch, dropped) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at, batch = excluded.batch, "
            "dropped = excluded.dropped WHERE eitherway_writers.batch < excluded.batch",
            *(batch.writer, time.time(), batch.number, batch.dropped),
        )
        rows = batch.rows
        if is_new:
            if one_by_one:
                rows = [row for row in rows if _try_insert(sql, row)]
            else:
                _insert(sql, rows)
            counts.add(sql, counts.by_hour(rows, arriving=True))
    return len(batch.rows) - len(rows)


def _insert(sql: Sql, rows: Sequence[Row]) -> None:
    # Rule-only rows go first: a shadow call's full row completes its own.
    for columns, conflict in ((RULE_COLUMNS, "DO NOTHING"), (COLUMNS, _COMPLETE)):
        sql.insert(
            "eitherway_records", columns, [r for r in rows if len(r) == len(columns)], conflict
        )


def _try_insert(sql: Sql, row: Row) -> bool:
    sql.run("SAVEPOINT one")
    try:
        _insert(sql, [row])
    except Exception as error:
        if explained("", error).kind != "bad_data":
            raise
        sql.run("ROLLBACK TO one")
        return False
    sql.run("RELEASE one")
    return True

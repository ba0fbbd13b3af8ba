"""Stores a batch of records, exactly once however often it is retried."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from eitherway._store import counts, standings
from eitherway._store.connection import Sql, placeholders
from eitherway._store.errors import as_store_error
from eitherway._store.record import COLUMNS, RULE_COLUMNS, Row, is_completion

_IDS_A_QUERY = 500
_COMPLETE = f"(id) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in COLUMNS[1:])}"


@dataclass(frozen=True)
class Batch:
    writer: str
    number: int
    rows: list[Row]
    dropped: int
    """All the records that this writer has dropped so far."""
    comparisons: Sequence[standings.Comparison] = ()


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
        refused = 0
        if is_new:
            if one_by_one:
                results = [_try_insert(sql, row) for row in batch.rows]
                refused = results.count(None)
                stored = [row for result in results for row in result or ()]
            else:
                stored = _insert(sql, batch.rows)
            counts.add(sql, counts.by_hour(stored, arriving=True))
            standings.add(sql, batch.comparisons)
    return refused


def _insert(sql: Sql, rows: Sequence[Row]) -> list[Row]:
    """Returns the rows that were stored."""
    short = [row for row in rows if len(row) == len(RULE_COLUMNS)]
    sql.insert("eitherway_records", RULE_COLUMNS, short, "DO NOTHING")
    # A comparison that ends after its record was forgotten must not bring it back.
    present = _present(sql, [row[0] for row in rows if is_completion(row)])
    full = [r for r in rows if len(r) == len(COLUMNS) and (r[0] in present or not is_completion(r))]
    sql.insert("eitherway_records", COLUMNS, full, _COMPLETE)
    return short + full


def _present(sql: Sql, ids: list[str]) -> set[str]:
    found: set[str] = set()
    for start in range(0, len(ids), _IDS_A_QUERY):
        some = ids[start : start + _IDS_A_QUERY]
        query = f"SELECT id FROM eitherway_records WHERE id IN {placeholders(len(some))}"
        found |= {row[0] for row in sql.read(f"{query} ORDER BY id{sql.driver.for_update}", *some)}
    return found


def _try_insert(sql: Sql, row: Row) -> list[Row] | None:
    """None if the database refuses it."""
    sql.run("SAVEPOINT one")
    try:
        stored = _insert(sql, [row])
    except Exception as error:
        if as_store_error(sql.location, error).kind != "bad_data":
            raise
        sql.run("ROLLBACK TO one")
        return None
    sql.run("RELEASE one")
    return stored

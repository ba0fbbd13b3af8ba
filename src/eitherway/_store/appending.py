"""Stores a batch of records, exactly once however often it is retried."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from eitherway._store import counts, deployments, hook_models, replies, standings
from eitherway._store.db.errors import as_store_error
from eitherway._store.db.sql import Sql, placeholders
from eitherway._store.record import COLUMNS, RULE_COLUMNS, Row

_IDS_A_QUERY = 500


class Batch(NamedTuple):
    writer: str
    number: int
    rows: Sequence[Row]
    dropped: int
    """All the records that this writer has dropped so far."""
    comparisons: Sequence[standings.Comparison] = ()


def append(sql: Sql, batch: Batch) -> None:
    with sql.transaction():
        # A commit can succeed and its reply be lost. The writer's last batch number tells.
        is_new = sql.run(
            "INSERT INTO eitherway_writers (id, seen_at, batch, dropped) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at, batch = excluded.batch, "
            "dropped = excluded.dropped WHERE eitherway_writers.batch < excluded.batch",
            batch.writer,
            time.time(),
            batch.number,
            batch.dropped,
        )
        try:
            if is_new:
                counts.add(sql, counts.by_hour(_insert(sql, batch.rows)))
                standings.add(sql, batch.comparisons)
                calls = ((row.values[1], row.deployment) for row in batch.rows if row.deployment)
                deployments.update(sql, calls)
                hook_models.add(sql, ((r.values[2], r.reported) for r in batch.rows if r.reported))
        except Exception as cause:
            error = as_store_error(sql.location, cause)
            error.mid_batch = True
            raise error from None


def _insert(sql: Sql, rows: Sequence[Row]) -> list[Row]:
    """Returns the rows that were stored."""
    short = [row for row in rows if len(row.values) == len(RULE_COLUMNS)]
    sql.insert("eitherway_records", RULE_COLUMNS, [row.values for row in short], "DO NOTHING")
    # A comparison that ends after its record was forgotten must not bring the record back.
    stored = _stored_ids(sql, [row.values[0] for row in rows if row.is_completion])
    full = [
        row
        for row in rows
        if len(row.values) == len(COLUMNS) and (not row.is_completion or row.values[0] in stored)
    ]
    sql.upsert("eitherway_records", COLUMNS, [row.values for row in full])
    replies.add(sql, ((row.values[0], reply) for row in full for reply in row.replies))
    return short + full


def _stored_ids(sql: Sql, ids: list[str]) -> set[str]:
    found: set[str] = set()
    for start in range(0, len(ids), _IDS_A_QUERY):
        some = ids[start : start + _IDS_A_QUERY]
        query = f"SELECT id FROM eitherway_records WHERE id IN {placeholders(len(some))}"
        found |= {row[0] for row in sql.read(f"{query} ORDER BY id{sql.driver.for_update}", *some)}
    return found

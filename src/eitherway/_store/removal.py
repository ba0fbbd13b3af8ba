"""Removes records, a small batch a transaction, so that writers never wait long.

Only the log's own tables are named here: an app's data in the same database is never touched.
"""

from collections.abc import Sequence

from eitherway._store import counts, learners
from eitherway._store.db.sql import Sql, placeholders
from eitherway._store.record import COLUMNS, Row, first_id

BATCH = 500

_ATTACHED = ("eitherway_overrides", "eitherway_labels", "eitherway_verdicts", "eitherway_replies")
_DECISION, _TIME = COLUMNS.index("decision"), COLUMNS.index("created_at")


def count_before(sql: Sql, cutoff: float) -> int:
    return int(
        sql.read("SELECT count(*) FROM eitherway_records WHERE id < ?", first_id(cutoff))[0][0]
    )


def prune_batch(sql: Sql, cutoff: float) -> int:
    """Remove some records older than `cutoff`. Fewer than `BATCH` means that none are left."""
    first_kept = first_id(cutoff)
    old = sql.read(
        f"SELECT id FROM eitherway_records WHERE id < ? ORDER BY id LIMIT {BATCH}", first_kept
    )
    remove(sql, [record_id for (record_id,) in old])
    if len(old) < BATCH:  # What remains of calls that were never logged, and of ended processes.
        sql.run("DELETE FROM eitherway_overrides WHERE record_id < ?", first_kept)
        sql.run("DELETE FROM eitherway_labels WHERE record_id < ?", first_kept)
        sql.run("DELETE FROM eitherway_writers WHERE seen_at < ?", cutoff - counts.DAY)
        sql.run("DELETE FROM eitherway_spending WHERE start < ?", int(cutoff) - 32 * counts.DAY)
        learners.prune(sql, cutoff)
    return len(old)


def remove(sql: Sql, ids: Sequence[str]) -> None:
    """Remove up to `BATCH` records, with all that is attached, and their share of the counts."""
    if not ids:
        return
    among = f"IN {placeholders(len(ids))}"
    with sql.transaction():
        rows = sql.read(
            f"SELECT {counts.COUNTED}, partition_key FROM eitherway_records WHERE id {among} "
            f"ORDER BY id{sql.driver.for_update}",
            *ids,
        )
        sql.run(f"DELETE FROM eitherway_records WHERE id {among}", *ids)
        for table in _ATTACHED:
            sql.run(f"DELETE FROM {table} WHERE record_id {among}", *ids)
        counts.add(sql, counts.by_hour(Row(row[:-1]) for row in rows), sign=-1)
        learners.delete_fits(sql, {(row[_DECISION], row[-1] or ""): row[_TIME] for row in rows})

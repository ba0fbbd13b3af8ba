"""Removes records, a small batch a transaction, so that writers never wait long.

Only the log's own tables are named here: an app's data in the same database is never touched.
"""

from collections.abc import Sequence

from eitherway._store import counts, feedback, imports, learners
from eitherway._store.db.sql import Sql, placeholders
from eitherway._store.record import COLUMNS, Row, first_id

BATCH = 500

_ATTACHED = (
    "eitherway_overrides",
    "eitherway_labels",
    "eitherway_verdicts",
    "eitherway_replies",
    "eitherway_offers",
)
_HAS_FEEDBACK = f"coalesce({', '.join(feedback.latest(k, '1') for k in feedback.KINDS)}, 0) = 1"
_IS_TAUGHT = (
    "decision IN (SELECT decision FROM eitherway_deployments WHERE teacher = 'both') "
    f"AND {_HAS_FEEDBACK}"
)
_DECISION, _TIME = COLUMNS.index("decision"), COLUMNS.index("created_at")


def count_before(sql: Sql, cutoff: float) -> int:
    ((records,),) = sql.read(
        "SELECT count(*) FROM eitherway_records WHERE id < ?", first_id(cutoff)
    )
    return int(records) + imports.count_before(sql, cutoff)


def prune_batch(sql: Sql, cutoff: float, *, keeps_labelled: bool = False) -> int:
    """Remove some records and imports from before `cutoff`. Under `BATCH` means none are left.

    Args:
        keeps_labelled: Whether to spare the calls from which `learn="both"` has people's answers.
    """
    first_kept, unless = first_id(cutoff), f" AND NOT ({_IS_TAUGHT})" * keeps_labelled
    query = f"SELECT id FROM eitherway_records r WHERE id < ?{unless} ORDER BY id LIMIT {BATCH}"
    old = sql.read(query, first_kept)
    remove(sql, [record_id for (record_id,) in old])
    if len(old) < BATCH:  # What remains of calls that were never logged, and of ended processes.
        for table in ("eitherway_overrides", "eitherway_labels", "eitherway_offers"):
            is_logged = f"EXISTS (SELECT 1 FROM eitherway_records WHERE id = {table}.record_id)"
            sql.run(f"DELETE FROM {table} WHERE record_id < ? AND NOT {is_logged}", first_kept)
        sql.run("DELETE FROM eitherway_writers WHERE seen_at < ?", cutoff - counts.DAY)
        sql.run("DELETE FROM eitherway_spending WHERE start < ?", int(cutoff) - 32 * counts.DAY)
        learners.prune(sql, cutoff)
        imports.remove(sql, ids := imports.ids_before(sql, cutoff, keeps_labelled=keeps_labelled))
        return min(BATCH, len(old) + len(ids))
    return BATCH


def remove(sql: Sql, ids: Sequence[str]) -> None:
    """Remove up to `BATCH` records, with all that is attached, and their share of the counts."""
    if not ids:
        return
    among = f"IN {placeholders(len(ids))}"
    with sql.transaction():
        rows = sql.read(
            f"SELECT {counts.COUNTED}, partition_key, {_HAS_FEEDBACK} FROM eitherway_records r "
            f"WHERE id {among} "
            f"ORDER BY id{sql.driver.for_update}",
            *ids,
        )
        sql.run(f"DELETE FROM eitherway_records WHERE id {among}", *ids)
        for table in _ATTACHED:
            sql.run(f"DELETE FROM {table} WHERE record_id {among}", *ids)
        counts.add(sql, counts.by_hour(Row(row[:-2]) for row in rows), sign=-1)
        newest = {(row[_DECISION], row[-2] or ""): row[_TIME] for row in rows}
        learners.delete_fits(sql, newest, {(r[_DECISION], r[-2] or "") for r in rows if r[-1]})

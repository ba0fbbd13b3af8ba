"""Counts a decision's calls over time, in steps that suit a chart."""

from typing import NamedTuple

from eitherway._store.counts import DAY, HOUR
from eitherway._store.db.sql import Sql
from eitherway._store.record import first_id

_STEPS = (1, 5, 15, 60, 300, 900, HOUR)
_MAX_STEPS = 72
# Steps under an hour have no running counts, and are counted from the records.
_MAX_RECORDS_COUNTED = 200_000


class Volume(NamedTuple):
    starts: range
    calls: list[tuple[int, str, int]]
    """The start of a step, `SOURCE:REASON`, and how many."""


def read(sql: Sql, decision: str, since: int, calls: int) -> Volume:
    """Count calls in each step. `since` is a whole hour, and `calls` is the period's total."""
    among = "FROM eitherway_records WHERE decision = ? AND id >= ?"
    parameters = decision, first_id(since)
    ends = [
        int(created_at)
        for order in ("id", "id DESC")
        for (created_at,) in sql.read(
            f"SELECT created_at {among} ORDER BY {order} LIMIT 1", *parameters
        )
    ]
    first, last = min(ends, default=since), max(ends, default=since)
    steps = _STEPS if calls <= _MAX_RECORDS_COUNTED else (HOUR,)
    step = next((step for step in steps if last - first < step * _MAX_STEPS), DAY)
    if step < HOUR:
        start = f"{sql.driver.ddl['created_at_in_whole_seconds']} / {step} * {step}"
        found = sql.read(
            f"SELECT {start}, source || ':' || reason, count(*) {among} GROUP BY 1, 2", *parameters
        )
    else:
        found = sql.read(
            "SELECT start, measure, CAST(sum(amount) AS BIGINT) FROM eitherway_counts "
            "WHERE span = ? AND start >= ? AND start <= ? AND decision = ? "
            "AND measure LIKE '%:%' GROUP BY 1, 2",
            step,
            first - first % step,
            last,
            decision,
        )
    return Volume(range(first - first % step, last + 1, step), found)


def extent(sql: Sql, decision: str | None) -> tuple[int, int] | None:
    """Return the starts of the first and last hours with calls, of one decision or of all."""
    query = "SELECT start FROM eitherway_counts WHERE span = ? AND measure = 'elapsed'"
    query += " AND decision = ?" if decision else ""
    found = [
        start
        for order in ("start", "start DESC")
        for (start,) in sql.read(
            f"{query} ORDER BY {order} LIMIT 1", HOUR, *filter(None, [decision])
        )
    ]
    return (found[0], found[-1]) if found else None

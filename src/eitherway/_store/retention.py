"""Says what automatic pruning may remove, whatever one process's clock or defaults say."""

import math
import time
from typing import NamedTuple

from eitherway._base import settings
from eitherway._base.notices import warn
from eitherway._store.counts import DAY, HOUR
from eitherway._store.db.sql import Sql
from eitherway._store.record import first_id

_MAX_STEP = 36 * HOUR
"""A clock that moves further between two looks has jumped. A daily job's has not."""
_MAX_GAP = 35 * DAY
"""Jumps of up to this length count as time once they recur: a weekly or monthly job makes them."""
_CATCH_UP_SPEED = 5
_EARLIEST = 1.7e9
"""In 2023. A clock that says less was never set."""
_QUIET_LAG = 7 * DAY  # A few idle days are worth no warning.


class Clock(NamedTuple):
    """The store's clock. It follows a process back at once, but a jump ahead only gradually.

    When two clocks disagree, the earlier one is the safe one: it deletes less.
    """

    trusted: float
    seen: float
    """The time by the last process to look."""
    gap: float
    """The last jump, if it was short enough to be the gap between a job's runs."""

    def advanced(self, now: float) -> "Clock":
        if min(now, self.trusted) < _EARLIEST:
            return self if now < _EARLIEST else Clock(now, now, 0)
        step = now - self.seen
        if step < -_MAX_STEP:
            passed, seen, gap = 0.0, now, 0.0
        elif step <= _MAX_STEP:  # Hosts that differ a little must not add time by taking turns.
            passed, seen, gap = max(step, 0), max(now, self.seen), self.gap
        else:
            gap = step if step <= _MAX_GAP else 0
            passed, seen = min(gap, self.gap), now
        limit = self.trusted + passed * _CATCH_UP_SPEED
        return Clock(now if now <= max(limit, self.trusted + _MAX_STEP) else limit, seen, gap)


class Retention(NamedTuple):
    now: float
    """Never later than this process's own time."""
    days: float

    @property
    def cutoff(self) -> float:
        return self.now - self.days * DAY


def check_in(sql: Sql) -> Retention:
    """Tell the store this process's time and retention, and return those to prune by."""
    before, stored_days = _read(sql)
    now, own = time.time(), settings.current()
    clock = before.advanced(now)
    sql.run(
        "UPDATE eitherway_retention SET trusted = ?, seen = ?, gap = ? WHERE seen = ?",
        *clock,
        before.seen,  # If another process came first, its update stands.
    )
    if own.is_retention_set and own.retention_days != stored_days:
        sql.run("UPDATE eitherway_retention SET days = ?", own.retention_days)
    retention = Retention(min(now, clock.trusted), _days(stored_days))
    if retention.days < math.inf:
        _warn_if_lagging(sql, retention)
    return retention


def current(sql: Sql) -> Retention:
    """What `check_in` would return, for a reader that must keep ahead of pruning."""
    (clock, stored_days), now = _read(sql), time.time()
    return Retention(min(now, clock.advanced(now).trusted), _days(stored_days))


def _days(stored: float | None) -> float:
    """A process that was told no retention must not shorten one that another was told."""
    own = settings.current()
    return own.retention_days if own.is_retention_set else max(own.retention_days, stored or 0)


def _warn_if_lagging(sql: Sql, retention: Retention) -> None:
    """Warn if records are being kept only because the store's clock is behind this process's."""
    lag = time.time() - retention.now
    query = "SELECT 1 FROM eitherway_records WHERE id >= ? AND id < ? LIMIT 1"
    if lag > min(_QUIET_LAG, max(_MAX_STEP, retention.days * DAY)) and sql.read(
        query, first_id(retention.cutoff), first_id(retention.cutoff + lag)
    ):
        message = (
            f"The clock has jumped {lag / DAY:,.0f} days ahead of the log, so old records are "
            "being pruned gradually. Check your hosts' clocks. If they are right, "
            "`eitherway prune` removes the records at once."
        )
        warn((sql.location, "clock"), message, again_after=HOUR)


def _read(sql: Sql) -> tuple[Clock, float | None]:
    query = "SELECT trusted, seen, gap, days FROM eitherway_retention"
    if not (found := sql.read(query)):
        # Start from the last write of an older release, since this process's clock may be wrong.
        start = sql.read("SELECT max(seen_at) FROM eitherway_writers")[0][0] or time.time()
        row = (1, *Clock(start, start, 0))
        sql.insert("eitherway_retention", ("id", *Clock._fields), [row], "DO NOTHING")
        found = sql.read(query)
    *clock, days = found[0]
    return Clock(*clock), days

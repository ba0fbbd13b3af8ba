"""Compares the two sides of a roll-out, and warns of calls that ignore a stored mode."""

import time
from typing import NamedTuple

from eitherway._base.vocabulary import ModeSetBy
from eitherway._base.wording import counted
from eitherway._reports.bill import bill
from eitherway._reports.summary import Summary
from eitherway._store import counts, feedback
from eitherway._store.controls import Controls, Rollout
from eitherway._store.db.sql import Sql
from eitherway._store.prices import read_prices
from eitherway._store.record import Row, first_id

MAX_CALLS = 20_000
_SET_BY = {"using": "using(mode=)", "settings": "EITHERWAY_MODE or ew.configure(mode=)"}


class Group(NamedTuple):
    """The calls on one side of a roll-out."""

    summary: Summary
    cost_of_a_thousand: float | None
    set_by: ModeSetBy
    since: float


def groups(sql: Sql, rollout: Rollout) -> tuple[Group, Group]:
    """Sum up the calls inside and outside a roll-out since it changed, `MAX_CALLS` at most."""
    since = _start_of_latest(sql, rollout.decision, rollout.changed_at)
    prices = read_prices(sql)

    def group(set_by: ModeSetBy) -> Group:
        rows = sql.read(
            f"SELECT {counts.COUNTED} FROM eitherway_records "
            "WHERE decision = ? AND id >= ? AND mode_set_by = ?",
            rollout.decision,
            first_id(since),
            set_by,
        )
        summary = Summary(rollout.decision)
        for start, _, measure, label, amount in counts.by_hour(map(Row, rows)):
            summary.count(start, measure, label, amount)
        overrides = feedback.count_overrides(sql, rollout.decision, since, set_by)
        summary.overridden = sum(amount for *_, amount in overrides)
        cost = bill(summary, prices).known
        return Group(summary, cost and 1000 * cost / summary.calls, set_by, since)

    return group("inside_rollout"), group("outside_rollout")


def bypasses(sql: Sql, decision: str, stored: Controls) -> list[str]:
    """Warn of calls in the last day whose own mode beats the stored one."""
    if not (stored.mode or stored.rollout):
        return []
    found = sql.read(
        "SELECT mode_set_by, mode, count(*) FROM eitherway_records WHERE decision = ? AND id >= ? "
        "AND mode_set_by IN ('using', 'settings') GROUP BY 1, 2 ORDER BY 3 DESC",
        decision,
        first_id(_start_of_latest(sql, decision, time.time() - counts.DAY)),
    )
    return [
        f"{counted(calls, 'recent call')} got the mode {mode} from {_SET_BY[set_by]}, which beats "
        "a stored mode. `eitherway pause` stops the model whatever the mode."
        for set_by, mode, calls in found
        if stored.rollout or mode != stored.mode
    ]


def _start_of_latest(sql: Sql, decision: str, since: float) -> float:
    """Return `since`, or a later time if more than `MAX_CALLS` have been logged since."""
    query = (
        "SELECT created_at FROM eitherway_records WHERE decision = ? AND id >= ? ORDER BY id DESC"
    )
    oldest = sql.read(f"{query} LIMIT 1 OFFSET {MAX_CALLS - 1}", decision, first_id(since))
    return float(oldest[0][0]) if oldest else since

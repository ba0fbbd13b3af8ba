"""Labels: the answers that turned out to be right."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from eitherway._store.db.sql import Sql, placeholders
from eitherway._store.record import first_id

BATCH = 2000

_COLUMNS = ("decision", "record_id", "created_at", "value")
_REPLACE = (
    "(decision, record_id) DO UPDATE SET created_at = excluded.created_at, value = excluded.value"
)


class LabelledCalls(NamedTuple):
    """Calls that were alike in all that accuracy depends on. The answers are stored JSON."""

    rule: str
    trust: str
    basis: str | None
    source: str
    rule_value: str | None
    llm_result: str | None
    llm_value: str | None
    label: str
    calls: int


def add(sql: Sql, decision: str, labels: Mapping[str, str]) -> None:
    """Store labels as JSON, by record id, in place of any that those records had."""
    now = time.time()
    rows = [(decision, record_id, now, value) for record_id, value in sorted(labels.items())]
    with sql.transaction(durable=True):
        sql.insert("eitherway_labels", _COLUMNS, rows, _REPLACE)


def logged(sql: Sql, decision: str, ids: Sequence[str]) -> set[str]:
    """Which of up to `BATCH` ids are those of the decision's records."""
    query = f"SELECT id, decision FROM eitherway_records WHERE id IN {placeholders(len(ids))}"
    return {record_id for record_id, name in sql.read(query, *ids) if name == decision}


def labelled_calls(sql: Sql, decision: str, since: float) -> list[LabelledCalls]:
    found = sql.read(
        "SELECT r.rule, r.trust, r.basis, r.source, r.rule_value, "
        "  r.llm_result, r.llm_value, l.value, count(*) "
        "FROM eitherway_labels l "
        "CROSS JOIN eitherway_records r "  # SQLite takes this as: start from the smaller table.
        "WHERE l.decision = ? AND l.record_id >= ? AND r.id = l.record_id "
        "AND r.decision = l.decision GROUP BY 1, 2, 3, 4, 5, 6, 7, 8",
        decision,
        first_id(since),
    )
    return [*map(LabelledCalls._make, found)]

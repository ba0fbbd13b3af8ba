"""What people have said: overrides in an app, verdicts in the console, and prices."""

import time
from typing import Literal

from eitherway._store.db.sql import Sql
from eitherway._store.record import first_id, from_text

Verdict = Literal["rule", "model", "neither"]

Price = tuple[float, float]
"""US dollars for a million input tokens, and for a million output tokens."""


def add_override(sql: Sql, record_id: str, decision: str, value: str) -> None:
    with sql.transaction(durable=True):
        sql.run(
            "INSERT INTO eitherway_overrides (record_id, decision, created_at, value) "
            "VALUES (?, ?, ?, ?)",
            record_id,
            decision,
            time.time(),
            value,
        )


def count_overrides(
    sql: Sql, decision: str | None, since: float, mode_set_by: str | None = None
) -> list[tuple[str, str, int]]:
    """By decision and rule, the calls whose last override differs from what was served."""
    groups = sql.read(
        "SELECT r.decision, r.rule, o.value, "
        "  CASE r.source WHEN 'llm' THEN r.llm_value ELSE r.rule_value END, count(*) "
        "FROM eitherway_overrides o "
        "CROSS JOIN eitherway_records r "  # SQLite takes this as: start from the smaller table.
        "WHERE r.id = o.record_id AND r.decision = o.decision AND o.id IN ("
        "  SELECT max(id) FROM eitherway_overrides"
        f" WHERE record_id >= ?{' AND decision = ?' if decision else ''}"
        "  GROUP BY record_id, decision"
        f"){' AND r.mode_set_by = ?' if mode_set_by else ''} GROUP BY 1, 2, 3, 4",
        first_id(since),
        *filter(None, (decision, mode_set_by)),
    )
    # Compared as data, not as text: 0 is 0.0, and the order of keys is no difference.
    return [
        (name, rule, calls)
        for name, rule, chosen, served, calls in groups
        if from_text(chosen) != from_text(served)
    ]


def set_verdict(sql: Sql, record_id: str, verdict: Verdict | None) -> bool:
    """False if there is no such divergence. None withdraws a verdict."""
    found = sql.read(
        "SELECT decision, rule FROM eitherway_records WHERE id = ? AND NOT agrees", record_id
    )
    if found and verdict:
        columns = ("record_id", "decision", "rule", "verdict", "created_at")
        sql.upsert("eitherway_verdicts", columns, [(record_id, *found[0], verdict, time.time())])
    elif found:
        sql.run("DELETE FROM eitherway_verdicts WHERE record_id = ?", record_id)
    return bool(found)


def count_verdicts(sql: Sql, since: float) -> list[tuple[str, str, Verdict, int]]:
    """By decision, rule and verdict."""
    return sql.read(
        "SELECT decision, rule, verdict, count(*) FROM eitherway_verdicts WHERE record_id >= ? "
        "GROUP BY decision, rule, verdict",
        first_id(since),
    )


def prices(sql: Sql) -> dict[str, Price]:
    stored = sql.read("SELECT model, input_price, output_price FROM eitherway_prices")
    return {model: (for_input, for_output) for model, for_input, for_output in stored}


def set_price(sql: Sql, model: str, price: Price | None) -> None:
    if price:
        sql.upsert("eitherway_prices", ("model", "input_price", "output_price"), [(model, *price)])
    else:
        sql.run("DELETE FROM eitherway_prices WHERE model = ?", model)

"""What people have said: overrides in an app, verdicts in the console, modes and prices."""

import time
from typing import Literal

from eitherway._base.labels import MODES, Mode
from eitherway._store.record import first_id, from_text
from eitherway._store.sql import Sql

Verdict = Literal["rule", "model", "neither"]

Price = tuple[float, float]
"""US dollars for a million input tokens, and for a million output tokens."""


def add_override(sql: Sql, record_id: str, decision: str, value: str) -> None:
    sql.run(sql.driver.durably)
    with sql.transaction():
        sql.run(
            "INSERT INTO eitherway_overrides (record_id, decision, created_at, value) "
            "VALUES (?, ?, ?, ?)",
            record_id,
            decision,
            time.time(),
            value,
        )


def count_overrides(sql: Sql, decision: str | None, since: float) -> list[tuple[str, str, int]]:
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
        ") GROUP BY 1, 2, 3, 4",
        first_id(since),
        *([decision] if decision else []),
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
        sql.insert(
            "eitherway_verdicts",
            ("record_id", "decision", "rule", "verdict", "created_at"),
            [(record_id, *found[0], verdict, time.time())],
            "(record_id) DO UPDATE SET verdict = excluded.verdict, "
            "created_at = excluded.created_at",
        )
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


def modes(sql: Sql) -> dict[str, Mode]:
    stored = sql.read("SELECT decision, mode FROM eitherway_modes")
    return {decision: mode for decision, mode in stored if mode in MODES}


def set_mode(sql: Sql, decision: str, mode: Mode | None) -> None:
    """None hands the choice back to the decorator."""
    if mode:
        change = "(decision) DO UPDATE SET mode = excluded.mode"
        sql.insert("eitherway_modes", ("decision", "mode"), [(decision, mode)], change)
    else:
        sql.run("DELETE FROM eitherway_modes WHERE decision = ?", decision)


def prices(sql: Sql) -> dict[str, Price]:
    stored = sql.read("SELECT model, input_price, output_price FROM eitherway_prices")
    return {model: (for_input, for_output) for model, for_input, for_output in stored}


def set_price(sql: Sql, model: str, price: Price | None) -> None:
    if price:
        sql.insert(
            "eitherway_prices",
            ("model", "input_price", "output_price"),
            [(model, *price)],
            "(model) DO UPDATE SET input_price = excluded.input_price, "
            "output_price = excluded.output_price",
        )
    else:
        sql.run("DELETE FROM eitherway_prices WHERE model = ?", model)

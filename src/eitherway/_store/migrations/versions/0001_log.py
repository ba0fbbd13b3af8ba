"""The log and its running counts, its view, overrides, verdicts, stored modes and prices."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text, text

revision = "0001_log"
down_revision = None

_VIEW = """
CREATE VIEW eitherway_log AS SELECT
    id, {when} AS created_at,
    decision, version, mode, source, reason, rule, score, elapsed, input, rule_value, llm_value,
    agrees, surface, differences AS details, model, detail, tags
FROM eitherway_records
"""
_WHEN = {
    "sqlite": "strftime('%Y-%m-%dT%H:%M:%fZ', created_at, 'unixepoch')",
    "postgresql": "to_timestamp(created_at)",
}


def upgrade() -> None:
    op.create_table(
        "eitherway_records",
        Column("id", Text, primary_key=True),
        Column("created_at", Double, nullable=False),
        Column("decision", Text, nullable=False),
        Column("version", Text),
        Column("mode", Text, nullable=False),
        Column("source", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("rule", Text, nullable=False),
        Column("trust", Text, nullable=False),
        Column("score", Double),
        Column("elapsed", Double, nullable=False),
        Column("compare_chance", Double, nullable=False),
        Column("input", Text),
        Column("rule_value", Text),
        Column("tags", Text),
        Column("model", Text),
        Column("llm_result", Text),
        Column("llm_elapsed", Double),
        Column("llm_value", Text),
        Column("agrees", Boolean),
        Column("surface", Boolean),
        Column("differences", Text),
        Column("calls", Integer),
        Column("input_tokens", BigInteger),
        Column("output_tokens", BigInteger),
        Column("attempts", Text),
        Column("detail", Text),
        Column("traceback", Text),
    )
    for name, columns, condition in [
        ("by_decision", ["decision", "id"], None),
        ("diverged", ["id", "decision", "rule"], text("NOT agrees")),
        ("diverged_by_rule", ["decision", "rule", "id"], text("NOT agrees")),
        ("failed", ["decision", "id"], text("detail IS NOT NULL")),
    ]:
        op.create_index(
            f"eitherway_records_{name}",
            "eitherway_records",
            columns,
            sqlite_where=condition,
            postgresql_where=condition,
        )
    op.create_table(
        "eitherway_overrides",
        Column("id", Integer, primary_key=True),
        Column("record_id", Text, nullable=False),
        Column("decision", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("value", Text, nullable=False),
    )
    op.create_index("eitherway_overrides_by_record", "eitherway_overrides", ["record_id"])
    op.create_table(
        "eitherway_modes",
        Column("decision", Text, primary_key=True),
        Column("mode", Text, nullable=False),
    )
    op.create_table(
        "eitherway_writers",
        Column("id", Text, primary_key=True),
        Column("seen_at", Double, nullable=False),
        Column("batch", BigInteger, nullable=False),
        Column("dropped", BigInteger, nullable=False),
    )
    op.create_table(
        "eitherway_verdicts",
        Column("record_id", Text, primary_key=True),
        Column("decision", Text, nullable=False),
        Column("rule", Text, nullable=False),
        Column("verdict", Text, nullable=False),
        Column("created_at", Double, nullable=False),
    )
    op.create_table(
        "eitherway_prices",
        Column("model", Text, primary_key=True),
        Column("input_price", Double, nullable=False),
        Column("output_price", Double, nullable=False),
    )
    op.create_table(
        "eitherway_counts",
        Column("span", Integer, primary_key=True),
        Column("start", BigInteger, primary_key=True),
        Column("decision", Text, primary_key=True),
        Column("measure", Text, primary_key=True),
        Column("label", Text, primary_key=True),
        Column("amount", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.get_bind().exec_driver_sql(_VIEW.format(when=_WHEN[op.get_bind().dialect.name]))

"""The log, with its overrides, stored modes and count of dropped records."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text

revision = "0001_log"
down_revision = None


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
    op.create_index(
        "eitherway_records_by_decision", "eitherway_records", ["decision", "created_at"]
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
        "eitherway_drops",
        Column("id", Text, primary_key=True),
        Column("created_at", Double, nullable=False),
        Column("records", BigInteger, nullable=False),
    )

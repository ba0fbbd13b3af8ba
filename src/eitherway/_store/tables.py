"""The tables as the newest migration leaves them.

Times are seconds since the Unix epoch. JSON is kept as text, since PostgreSQL's JSON types refuse
the escapes that a NUL or broken Unicode needs.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TextClause,
    text,
)

metadata = MetaData()

# A query uses a partial index only if it repeats the index's condition word for word.
DIVERGED = text("NOT agrees")
HAS_DETAIL = text("detail IS NOT NULL")


def _only(condition: TextClause) -> dict[str, Any]:
    return {"sqlite_where": condition, "postgresql_where": condition}


records = Table(
    "eitherway_records",
    metadata,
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
    Column("basis", Text),
    Column("input", Text),
    Column("rule_value", Text),
    Column("tags", Text),
    # The rest is empty unless the model was consulted.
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
    Index("eitherway_records_by_decision", "decision", "id"),
    Index("eitherway_records_diverged", "id", "decision", "rule", **_only(DIVERGED)),
    Index("eitherway_records_diverged_by_rule", "decision", "rule", "id", **_only(DIVERGED)),
    Index("eitherway_records_failed", "decision", "id", **_only(HAS_DETAIL)),
)

# No foreign key: an override may arrive before its record does.
overrides = Table(
    "eitherway_overrides",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("record_id", Text, nullable=False),
    Column("decision", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("value", Text, nullable=False),
    Index("eitherway_overrides_by_record", "record_id"),
)

modes = Table(
    "eitherway_modes",
    metadata,
    Column("decision", Text, primary_key=True),
    Column("mode", Text, nullable=False),
)

writers = Table(
    "eitherway_writers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),
    Column("batch", BigInteger, nullable=False),
    Column("dropped", BigInteger, nullable=False),
)

verdicts = Table(
    "eitherway_verdicts",
    metadata,
    Column("record_id", Text, primary_key=True),
    Column("decision", Text, nullable=False),
    Column("rule", Text, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

prices = Table(
    "eitherway_prices",
    metadata,
    Column("model", Text, primary_key=True),
    Column("input_price", Double, nullable=False),
    Column("output_price", Double, nullable=False),
)

counts = Table(
    "eitherway_counts",
    metadata,
    Column("span", Integer, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("decision", Text, primary_key=True),
    Column("measure", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("amount", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

standings = Table(
    "eitherway_standings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("decision", Text, nullable=False),
    Column("basis", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("max_disagreement", Double, nullable=False),
    Column("rule", Text, nullable=False),
    Column("trust", Text, nullable=False),
    Column("skips", Boolean, nullable=False),
    Column("tallies", Text, nullable=False),
    Column("updated_at", Double, nullable=False),
    Index(
        "eitherway_standings_by_rule",
        *("decision", "basis", "model", "max_disagreement", "rule", "trust"),
        unique=True,
    ),
)

standing_changes = Table(
    "eitherway_standing_changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("standing_id", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("skips", Boolean, nullable=False),
    Column("compared", BigInteger, nullable=False),
    Column("differed", BigInteger, nullable=False),
)

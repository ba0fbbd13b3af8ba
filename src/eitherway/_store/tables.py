"""The tables as the newest migration leaves them.

Times are seconds since the Unix epoch. JSON is kept as text, since PostgreSQL's JSON types refuse
the escapes that a NUL or broken Unicode needs.
"""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, MetaData, Table, Text

metadata = MetaData()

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
    Index("eitherway_records_by_decision", "decision", "created_at"),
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

drops = Table(
    "eitherway_drops",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("records", BigInteger, nullable=False),
)

"""Each rule's standing and its changes, and the basis that a record is evidence for."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text

revision = "0002_standings"
down_revision = "0001_log"


def upgrade() -> None:
    op.add_column("eitherway_records", Column("basis", Text))
    op.create_table(
        "eitherway_standings",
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
    )
    op.create_index(
        "eitherway_standings_by_rule",
        "eitherway_standings",
        ["decision", "basis", "model", "max_disagreement", "rule", "trust"],
        unique=True,
    )
    op.create_table(
        "eitherway_standing_changes",
        Column("id", Integer, primary_key=True),
        Column("standing_id", Integer, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("skips", Boolean, nullable=False),
        Column("compared", BigInteger, nullable=False),
        Column("differed", BigInteger, nullable=False),
    )

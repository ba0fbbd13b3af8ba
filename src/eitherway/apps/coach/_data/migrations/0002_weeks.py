"""Weekly snapshots."""

from alembic import op
from sqlalchemy import JSON, Column, Date, ForeignKey, Integer

revision = "0002_weeks"
down_revision = "0001_coach"


def upgrade() -> None:
    op.create_table(
        "coach_weeks",
        Column("id", Integer, primary_key=True),
        Column("lifter_id", Integer, ForeignKey("coach_lifters.id"), nullable=False),
        Column("monday", Date, nullable=False),
        Column("snapshot", JSON, nullable=False),
    )
    op.create_index("coach_weeks_by_lifter", "coach_weeks", ["lifter_id", "monday"], unique=True)

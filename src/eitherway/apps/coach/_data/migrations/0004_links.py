"""A lifter's private link, and the import that brought a workout back."""

from alembic import op
from sqlalchemy import Column, Integer, Text

revision = "0004_links"
down_revision = "0003_imports"


def upgrade() -> None:
    op.add_column("coach_lifters", Column("link_digest", Text))
    op.add_column("coach_workouts", Column("import_id", Integer))

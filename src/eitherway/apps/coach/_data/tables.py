"""The tables as the newest migration leaves them."""

from pathlib import Path

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

from eitherway.plugin import Database

database = Database("coach", Path(__file__).with_name("migrations"))
metadata = MetaData()

lifters = Table(
    "coach_lifters",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("profile", JSON, nullable=False),
    Column("link_digest", Text),  # Of the secret in their private link, if they have one.
)

# A workout's id is the id of its outcome, and so of its record in the log.
workouts = Table(
    "coach_workouts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("lifter_id", Integer, ForeignKey(lifters.c.id), nullable=False),
    Column("day", Date, nullable=False),
    Column("jit_strategy", Text, nullable=False),
    Column("workout", JSON, nullable=False),
    Column("import_id", Integer),  # Set if it came back from a download.
    Index("coach_workouts_by_lifter", "lifter_id", "id"),
)

sets = Table(
    "coach_sets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("lifter_id", Integer, ForeignKey(lifters.c.id), nullable=False),
    Column("at", DateTime, nullable=False),
    Column("exercise", Text, nullable=False),
    Column("weight_kg", Double, nullable=False),
    Column("reps", Integer, nullable=False),
    Column("warmup", Boolean, nullable=False),
    Column("rpe", Double),
    Column("metres", Double, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("import_id", Integer),  # Null for a ticked set, and for one that 0.1.0 imported.
    # The remaining columns are null for an imported set.
    Column("workout_id", Text, ForeignKey(workouts.c.id)),
    Column("target_rpe", Double),
    Column("planned_kg", Double),
    Column("planned_reps", Integer),
    Column("planned_sets", Integer),
    Column("planned_max_kg", Double),
    Column("is_max_given", Boolean),
    Column("slot", Text),
    Index("coach_sets_by_lifter", "lifter_id", "at"),
    Index("coach_sets_by_slot", "workout_id", "slot", unique=True),
)

imports = Table(
    "coach_imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("lifter_id", Integer, ForeignKey(lifters.c.id), nullable=False),
    Column("token", Text, nullable=False),
    Column("at", DateTime, nullable=False),
    Column("app", Text, nullable=False),
    Column("changed", Integer, nullable=False),
    Column("replaced", JSON, nullable=False),  # The sets that it corrected or removed, for an undo.
)

weeks = Table(
    "coach_weeks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("lifter_id", Integer, ForeignKey(lifters.c.id), nullable=False),
    Column("monday", Date, nullable=False),
    Column("snapshot", JSON, nullable=False),
    Index("coach_weeks_by_lifter", "lifter_id", "monday", unique=True),
)

"""Lifters, their sets and their workouts, and the view of hybrid comparisons."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Date, DateTime, Double, ForeignKey, Integer, Text

revision = "0001_coach"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "coach_lifters",
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False, unique=True),
        Column("profile", JSON, nullable=False),
    )
    op.create_table(
        "coach_workouts",
        Column("id", Text, primary_key=True),
        Column("lifter_id", Integer, ForeignKey("coach_lifters.id"), nullable=False),
        Column("day", Date, nullable=False),
        Column("jit_strategy", Text, nullable=False),
        Column("workout", JSON, nullable=False),
    )
    op.create_index("coach_workouts_by_lifter", "coach_workouts", ["lifter_id", "id"])
    op.create_table(
        "coach_sets",
        Column("id", Integer, primary_key=True),
        Column("lifter_id", Integer, ForeignKey("coach_lifters.id"), nullable=False),
        Column("at", DateTime, nullable=False),
        Column("exercise", Text, nullable=False),
        Column("weight_kg", Double, nullable=False),
        Column("reps", Integer, nullable=False),
        Column("warmup", Boolean, nullable=False),
        Column("rpe", Double),
        Column("metres", Double, nullable=False),
        Column("seconds", Double, nullable=False),
        Column("workout_id", Text, ForeignKey("coach_workouts.id")),
        Column("target_rpe", Double),
        Column("upheld_max_kg", Double),
        Column("slot", Text),
    )
    op.create_index("coach_sets_by_lifter", "coach_sets", ["lifter_id", "at"])
    op.create_index("coach_sets_by_slot", "coach_sets", ["workout_id", "slot"], unique=True)
    op.execute(
        """
        CREATE VIEW jit_comparison_logs AS SELECT
            log.id,
            workout.lifter_id AS user_id,
            workout.id AS session_id,
            log.created_at,
            log.input AS jit_input,
            log.rule_value AS formula_output,
            log.llm_value AS llm_output,
            log.details AS divergence,
            CASE log.source WHEN 'llm' THEN 'llm' ELSE 'formula_fallback' END AS strategy_used
        FROM coach_workouts workout JOIN eitherway_log log ON log.id = workout.id
        WHERE log.mode = 'hybrid' AND log.reason <> 'final'
        """
    )

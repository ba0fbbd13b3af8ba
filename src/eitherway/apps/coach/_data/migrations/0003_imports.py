"""Imports that can be undone, what a ticked set was planned as, and the AI's note of a brief."""

from datetime import datetime
from typing import Any

from alembic import op
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Integer,
    Text,
    column,
    select,
    table,
)

revision = "0003_imports"
down_revision = "0002_weeks"


def upgrade() -> None:
    op.create_table(
        "coach_imports",
        Column("id", Integer, primary_key=True),
        Column("lifter_id", Integer, ForeignKey("coach_lifters.id"), nullable=False),
        Column("token", Text, nullable=False),
        Column("at", DateTime, nullable=False),
        Column("app", Text, nullable=False),
        Column("changed", Integer, nullable=False),
        Column("replaced", JSON, nullable=False),
    )
    op.alter_column("coach_sets", "upheld_max_kg", new_column_name="planned_max_kg")
    for new in (
        Column("planned_kg", Double),
        Column("planned_reps", Integer),
        Column("planned_sets", Integer),
        Column("is_max_given", Boolean),
        Column("import_id", Integer),
    ):
        op.add_column("coach_sets", new)
    _add_planned_maxes()
    _rewrite("coach_lifters", "profile", _with_typed_times)
    _rewrite("coach_weeks", "snapshot", _with_notes)


def _add_planned_maxes() -> None:
    """A set that fell short had none, and would now pass for an imported one."""
    workouts = table("coach_workouts", column("id"), column("workout", JSON))
    sets = table("coach_sets", column("workout_id"), column("slot"), column("planned_max_kg"))
    for workout_id, workout in op.get_bind().execute(select(workouts)).all():
        signals = workout["signals"]
        kg = signals["one_rep_max"] * (0.45359237 if signals["barbell"]["unit"] == "lb" else 1)
        lacking = (sets.c.workout_id == workout_id) & sets.c.planned_max_kg.is_(None)
        op.execute(
            sets.update().where(lacking, sets.c.slot.like("main-%")).values(planned_max_kg=kg)
        )


def _with_typed_times(profile: dict[str, Any]) -> dict[str, Any]:
    now = datetime.now().isoformat(timespec="seconds")
    return profile | {"typed_at": dict.fromkeys(profile["maxes_kg"], now)}


def _with_notes(snapshot: dict[str, Any]) -> dict[str, Any]:
    """The model's greeting and advice become its note. `text` is rebuilt when it is next read."""
    for authored in filter(None, (snapshot["by_code"], snapshot["by_model"])):
        brief = authored["brief"]
        brief["note"] = f"{brief.pop('opening')} {brief.pop('closing')}".strip() or None
    return snapshot


def _rewrite(name: str, field: str, change: Any) -> None:
    rows = table(name, column("id"), column(field, JSON))
    for row_id, value in op.get_bind().execute(select(rows)).all():
        op.execute(rows.update().where(rows.c.id == row_id).values({field: change(value)}))

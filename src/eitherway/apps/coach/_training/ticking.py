"""Lays a workout out as rows to tick off, and turns a ticked row into a logged set."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple, Self

from pydantic import Field

from eitherway.apps.coach._training.barbell import Barbell
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.maxes import share_of_max
from eitherway.apps.coach._training.plan import Plan, PlannedSet
from eitherway.apps.coach._training.programme import Programme
from eitherway.apps.coach._training.terms import LIFT_NAMES, counted
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._training.workout import AS_GIVEN, FROM_THE_PROFILE, Workout

# Past these a tick may be a typo: times the planned weight, and reps over the planned ones.
_LIKELY_WEIGHTS, _LIKELY_MORE_REPS = (0.25, 1.5), 15


class SetEntry(Value):
    weight: float = Field(ge=0, le=2000)
    reps: int = Field(ge=1, le=200)
    rpe: float | None = Field(None, ge=1, le=10)

    @classmethod
    def of(cls, done: LoggedSet, barbell: Barbell) -> Self:
        return cls(weight=round(barbell.from_kg(done.weight_kg), 2), reps=done.reps, rpe=done.rpe)

    @property
    def signature(self) -> str:
        return f"{self.weight:g}x{self.reps}@{self.rpe or 0:g}"


class Row(NamedTuple):
    slot: str
    number: int
    planned: PlannedSet
    """For a set that only the AI's plan had, before the lifter left that, it is the AI's."""
    done: LoggedSet | None

    def doubt(self, entry: SetEntry, barbell: Barbell) -> str | None:
        """A question for the lifter, if the entry looks like a typo."""
        planned, (lowest, highest) = self.planned, _LIKELY_WEIGHTS
        if not lowest * planned.weight <= entry.weight <= highest * planned.weight + barbell.bar:
            return f"{barbell.shown(entry.weight)}? The plan says {barbell.shown(planned.weight)}."
        if entry.reps > planned.reps + _LIKELY_MORE_REPS:
            return f"{counted(entry.reps, 'rep')}? The plan says {planned.rep_range}."
        return None


class Part(NamedTuple):
    key: str
    title: str
    exercise: str
    planned_sets: int
    rows: list[Row]


def parts_of(
    workout: Workout, ticked: Mapping[str, LoggedSet], also: Collection[str] = ()
) -> list[Part]:
    """The plan's rows, with those of the AI's plan that are ticked, or whose slot is in `also`."""
    lift = workout.plan.lift
    names = {
        "warmup": ("Warm-up", LIFT_NAMES[lift]),
        "main": (lift.capitalize(), LIFT_NAMES[lift]),
        **{f"accessory{n}": (a, a) for n, a in enumerate(workout.signals.accessory_weights, 1)},
    }
    in_use, by_ai = _sets_by_part(workout.plan), _sets_by_part(workout.llm or workout.plan)
    parts = []
    for key, (title, exercise) in names.items():
        planned = in_use.get(key, ())
        rows = [
            Row(slot, number, one, ticked.get(slot))
            for number, one in enumerate((*planned, *by_ai.get(key, ())[len(planned) :]), 1)
            if (slot := f"{key}-{number}") in ticked or slot in also or number <= len(planned)
        ]
        parts.append(Part(key, title, exercise, len(planned), rows))
    return [part for part in parts if part.rows]


def to_logged_set(
    workout: Workout, part: Part, row: Row, entry: SetEntry, now: datetime, programme: Programme
) -> LoggedSet:
    signals, is_main = workout.signals, part.key == "main"
    planned_max = signals.one_rep_max
    if part.key.startswith("accessory"):
        share = share_of_max(programme.around.accessory_reps)
        planned_max = signals.accessory_weights[part.exercise] / share
    done = LoggedSet(
        at=now.replace(microsecond=0),
        exercise=part.exercise,
        warmup=part.key == "warmup",
        workout_id=workout.id,
        target_rpe=workout.plan.target_rpe if is_main else None,
        planned_kg=row.planned.weight_kg,
        planned_reps=row.planned.reps,
        planned_sets=part.planned_sets,
        planned_max_kg=signals.barbell.in_kg(planned_max),
        is_max_given=is_main and workout.max_source in (AS_GIVEN, FROM_THE_PROFILE),
    )
    # An edit keeps the set's time, and the plan that it was done under.
    weight_kg = signals.barbell.in_kg(entry.weight)
    return (row.done or done)._replace(weight_kg=weight_kg, reps=entry.reps, rpe=entry.rpe)


def _sets_by_part(plan: Plan) -> dict[str, tuple[PlannedSet, ...]]:
    accessories = {f"accessory{n}": a.sets for n, a in enumerate(plan.accessories, 1)}
    return {"warmup": plan.warmups, "main": plan.main_sets, **accessories}

"""Lays a workout out as rows to tick off, and turns a ticked row into a logged set."""

import hashlib
import re
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple, Self

from pydantic import Field

from eitherway.apps.coach._training.barbell import Barbell
from eitherway.apps.coach._training.exercises import identity
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.maxes import MAX_REPS, share_of_max
from eitherway.apps.coach._training.plan import Plan, PlannedSet
from eitherway.apps.coach._training.programme import Programme
from eitherway.apps.coach._training.terms import LIFT_NAMES, counted
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._training.workout import AS_GIVEN, Workout

# Past these a tick may be a typo: times the planned weight, and reps over the planned ones.
_LIKELY_WEIGHTS, _LIKELY_MORE_REPS = (0.25, 1.5), 15
_LIKELY_MAX = 1.05  # Times the max that the plan was made from.
_MAX_SETS = 30
_SLOT = re.compile(r"([a-z0-9]+)-(\d\d?)")


class SetEntry(Value):
    weight: float = Field(ge=0, le=2000)
    reps: int = Field(ge=0, le=200)  # 0 is a failed set.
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
    planned: PlannedSet | None
    """None for an extra set. For one that only the AI's plan had, it is the AI's."""
    done: LoggedSet | None


class Part(NamedTuple):
    key: str
    title: str
    exercise: str
    planned_sets: int
    max_weight: float | None
    """The max that it was planned from."""
    rows: list[Row]

    @property
    def next_slot(self) -> str | None:
        number = self.rows[-1].number + 1
        return f"{self.key}-{number}" if number <= _MAX_SETS else None

    def doubt(self, row: Row, entry: SetEntry, barbell: Barbell) -> str | None:
        """A question for the lifter, if the entry looks like a typo."""
        shown, usual = barbell.shown, [one.planned for one in self.rows if one.planned]
        if not usual:
            return None
        planned, (lowest, highest) = row.planned or usual[-1], _LIKELY_WEIGHTS
        says = f"The plan says {shown(planned.weight)}."
        if not lowest * planned.weight <= entry.weight <= highest * planned.weight + barbell.bar:
            return f"{shown(entry.weight)}? {says}"
        if entry.reps > planned.reps + _LIKELY_MORE_REPS:
            return f"{counted(entry.reps, 'rep')}? The plan says {planned.rep_range}."
        implied = entry.weight / share_of_max(entry.reps) if 0 < entry.reps <= MAX_REPS else 0
        if self.max_weight and implied > self.max_weight * _LIKELY_MAX:
            return f"{shown(entry.weight)} for {entry.reps}? That is well over your max. {says}"
        return None


def first_slot_of(exercise: str) -> str:
    """For an exercise that is not in the plan."""
    return f"other{hashlib.sha256(identity(exercise).encode()).hexdigest()[:8]}-1"


def parts_of(
    workout: Workout, ticked: Mapping[str, LoggedSet], slot: str = "", exercise: str = ""
) -> list[Part]:
    """The plan's rows, and any others that are ticked.

    Args:
        slot: One more row to show, and `exercise` its name if the plan does not have that.
    """
    lift, signals = workout.plan.lift, workout.signals
    names = {
        "warmup": ("Warm-up", LIFT_NAMES[lift]),
        "main": (lift.capitalize(), LIFT_NAMES[lift]),
        **{f"accessory{n}": (a, a) for n, a in enumerate(signals.accessory_weights, 1)},
    }
    numbers: dict[str, set[int]] = {}
    others = {slot: exercise} | {
        s: d.exercise for s, d in sorted(ticked.items(), key=lambda t: t[1].at)
    }
    for other in (*(one for one in others if one != slot), slot):
        if (found := _SLOT.fullmatch(other)) and 0 < int(found[2]) <= _MAX_SETS:
            numbers.setdefault(found[1], set()).add(int(found[2]))
            if found[1].startswith("other") and others[other]:
                names.setdefault(found[1], (others[other], others[other]))
    in_use, by_ai = _sets_by_part(workout.plan), _sets_by_part(workout.llm or workout.plan)
    parts = []
    for key, (title, name) in names.items():
        own = in_use.get(key, ())
        planned = dict(enumerate((*own, *by_ai.get(key, ())[len(own) :]), 1))
        shown = sorted({*range(1, len(own) + 1), *numbers.get(key, ())})
        rows = [Row(f"{key}-{n}", n, planned.get(n), ticked.get(f"{key}-{n}")) for n in shown]
        parts.append(
            Part(key, title, name, len(own), signals.one_rep_max if key == "main" else None, rows)
        )
    return [part for part in parts if part.rows]


def to_logged_set(
    workout: Workout, part: Part, row: Row, entry: SetEntry, now: datetime, programme: Programme
) -> LoggedSet:
    signals, is_main = workout.signals, part.key == "main"
    done = LoggedSet(now, part.exercise, warmup=part.key == "warmup", workout_id=workout.id)
    if row.planned:
        planned_max = signals.one_rep_max
        if part.key.startswith("accessory"):
            share = share_of_max(programme.around.accessory_reps)
            planned_max = signals.accessory_weights[part.exercise] / share
        done = done._replace(
            target_rpe=workout.plan.target_rpe if is_main else None,
            planned_kg=row.planned.weight_kg,
            planned_reps=row.planned.reps,
            planned_sets=part.planned_sets,
            planned_max_kg=signals.barbell.in_kg(planned_max),
            is_max_given=is_main and workout.max_source == AS_GIVEN,
        )
    # An edit keeps the set's time, and the plan that it was done under.
    weight_kg = signals.barbell.in_kg(entry.weight)
    return (row.done or done)._replace(weight_kg=weight_kg, reps=entry.reps, rpe=entry.rpe)


def _sets_by_part(plan: Plan) -> dict[str, tuple[PlannedSet, ...]]:
    accessories = {f"accessory{n}": a.sets for n, a in enumerate(plan.accessories, 1)}
    return {"warmup": plan.warmups, "main": plan.main_sets, **accessories}

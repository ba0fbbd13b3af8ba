"""Builds a whole workout, with warm-ups and accessories, from the main lift's work sets."""

from typing import NamedTuple

from eitherway.apps.coach._training.barbell import Barbell
from eitherway.apps.coach._training.programme import Programme
from eitherway.apps.coach._training.signals import Signals, Work
from eitherway.apps.coach._training.terms import Lift, Unit, figure
from eitherway.apps.coach._training.values import Value

SAFETY_LIMIT = "Safety limit:"
"""Starts the line of rationale that says how a limit changed the model's plan."""


class PlannedSet(Value):
    weight_kg: float
    weight: float  # In the plan's unit, as are the plates.
    reps: int
    reps_max: int | None = None
    plates_per_side: tuple[float, ...]

    @property
    def rep_range(self) -> str:
        return f"{self.reps}–{self.reps_max}" if self.reps_max else str(self.reps)

    @property
    def loading(self) -> str:
        plates = " + ".join(figure(plate, 3) for plate in self.plates_per_side)
        return f"{plates} a side" if plates else "empty bar"


class AccessoryWork(Value):
    exercise: str
    sets: tuple[PlannedSet, ...]


class Plan(Value):
    """With no main sets, the lift is skipped."""

    lift: Lift
    unit: Unit
    warmups: tuple[PlannedSet, ...] = ()
    main_sets: tuple[PlannedSet, ...] = ()
    target_rpe: float | None = None
    rest_seconds: int | None = None
    accessories: tuple[AccessoryWork, ...] = ()
    rationale: tuple[str, ...]

    @property
    def overruled(self) -> str | None:
        return next((line for line in self.rationale if line.startswith(SAFETY_LIMIT)), None)

    @property
    def summary(self) -> str:
        if not self.main_sets:
            return "skip the lift"
        return f"{len(self.main_sets)} × {figure(self.main_sets[0].weight)} {self.unit}"


class Draft(NamedTuple):
    work: Work
    rationale: list[str]


def complete(draft: Draft, signals: Signals, programme: Programme) -> Plan:
    work, barbell = draft.work, signals.barbell
    plan = Plan(lift=signals.lift, unit=barbell.unit, rationale=tuple(draft.rationale))
    if not work.sets:
        return plan
    return plan.model_copy(
        update={
            "warmups": _warmups(work.weight, barbell, programme),
            "main_sets": (_set(barbell, work.weight, work.reps, work.reps_max),) * work.sets,
            "target_rpe": work.rpe,
            "rest_seconds": work.rest,
            "accessories": _accessories(work, signals, programme),
        }
    )


def _set(barbell: Barbell, load: float, reps: int, reps_max: int | None = None) -> PlannedSet:
    return PlannedSet(
        weight_kg=barbell.in_kg(load),
        weight=load,
        reps=reps,
        reps_max=reps_max,
        plates_per_side=barbell.plates_for(load),
    )


def _warmups(weight: float, barbell: Barbell, programme: Programme) -> tuple[PlannedSet, ...]:
    reps_at: dict[float, int] = {}
    for share, reps in programme.around.warmups:
        reps_at.setdefault(barbell.nearest(weight * share), reps)
    return tuple(_set(barbell, load, reps) for load, reps in reps_at.items() if load < weight)


def _accessories(work: Work, signals: Signals, programme: Programme) -> tuple[AccessoryWork, ...]:
    """Scale the accessories down when the main lift is reduced, but never up."""
    base, barbell, table = signals.base, signals.barbell, programme.around
    share = min(1.0, work.weight / base.weight)
    if signals.day == "deload":
        share *= table.accessory_deload
    sets = max(1, table.accessory_sets - max(0, base.sets - work.sets))
    return tuple(
        AccessoryWork(
            exercise=name,
            sets=(_set(barbell, barbell.nearest(weight * share), table.accessory_reps),) * sets,
        )
        for name, weight in signals.accessory_weights.items()
    )

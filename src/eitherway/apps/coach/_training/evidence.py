"""What one workout's sets say of the one-rep max: that it is at least this, or at most that."""

from collections.abc import Sequence
from datetime import date
from statistics import median
from typing import Literal, NamedTuple

from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.maxes import MAX_REPS, estimate, most_for_reps
from eitherway.apps.coach._training.programme import Programme

Cause = Literal["typed", "planned", "set", "progress", "missed", "hard", "break"]

_SMALL_PLATES_KG, _NEAR_THE_PLAN = 2.5, 0.95
_HARD_RPE, _RPE_PAST_THE_PLAN = 8, 9


class Max(NamedTuple):
    kg: float
    cause: Cause
    """What last changed it."""
    day: date
    done: LoggedSet | None = None
    """The set that it came from."""
    is_held_back: bool = False
    """Whether that set shows more, which another workout has yet to confirm."""


def at_least(sets: Sequence[LoggedSet], kg: float | None, programme: Programme) -> Max | None:
    """The most that any set shows. `kg` is the estimate so far."""
    chart, found = programme.estimate.chart, []
    for done in sets:
        if 0 < done.reps <= MAX_REPS:
            # A lifter who goes past the plan's reps stops short of failure.
            assumed = _RPE_PAST_THE_PLAN if done.reps > (done.planned_reps or done.reps) else None
            lifted = estimate(done._replace(rpe=None), chart)
            felt = estimate(done._replace(rpe=done.rpe or assumed), chart)
            shown = min(felt, max(lifted, _halfway(kg, felt))) if kg and done.target_rpe else felt
            found.append(Max(shown, "set", done.at.date(), done, shown < felt))
    return max(found, key=lambda one: one.kg, default=None)


def at_most(sets: Sequence[LoggedSet], kg: float, programme: Programme) -> Max | None:
    """The limit that the sets show, if it is under `kg`. One bad set among good ones shows none."""
    heavy = [done for done in sets if not is_light(done, kg, programme)]
    # In a free workout the earlier sets may only lead up to the best one.
    heavy = [done for done in heavy if done.planned_kg] or sorted(
        heavy, key=lambda done: estimate(done, programme.estimate.chart)
    )[-1:]
    limits = [min(kg, _limit(done, kg, programme) or kg) for done in heavy]
    if not limits or median(limits) >= kg:
        return None
    is_missed = any(done.reps < (done.planned_reps or 1) for done in heavy)
    return Max(median(limits), "missed" if is_missed else "hard", sets[0].at.date())


def went_to_plan(sets: Sequence[LoggedSet], kg: float, programme: Programme) -> bool:
    """Whether all the planned work was done, was not light, and was no harder than meant."""
    planned = [done for done in sets if done.planned_kg]
    return len(planned) >= (sets[0].planned_sets or len(sets) + 1) and all(
        _is_as_planned(done) and not is_light(done, kg, programme) for done in planned
    )


def is_light(done: LoggedSet, kg: float, programme: Programme) -> bool:
    """Whether a set asked too little to show a limit: a deload, recovery or an easy day."""
    table = programme.estimate
    least = kg * most_for_reps(done.planned_reps or done.reps or 1, table.chart) * table.light
    if (done.target_rpe or 10) <= programme.deload.rpe or (done.planned_kg or least) < least:
        return True
    return done.weight_kg < least and (done.rpe or 0) < _HARD_RPE


def _limit(done: LoggedSet, kg: float, programme: Programme) -> float | None:
    chart = programme.estimate.chart
    # The programme's RPEs are easier than the chart's, so the plan itself would read as a fall.
    if _is_as_planned(done) or done.reps > MAX_REPS:
        return None
    if done.rpe and done.reps:
        felt, is_on_chart = estimate(done, chart), done.reps + 10 - done.rpe <= len(chart)
        is_only_felt = done.target_rpe and done.reps >= (done.planned_reps or 0)
        return (_halfway(kg, felt) if is_only_felt else felt) if is_on_chart else None
    if done.reps < (done.planned_reps or 1):  # One more rep was too much.
        return done.weight_kg / most_for_reps(done.reps + 1, chart)
    return None


def _halfway(kg: float, felt: float) -> float:
    """An RPE is only a feeling, and the formula too adjusts to how hard its workouts felt."""
    return (kg + felt) / 2


def _is_as_planned(done: LoggedSet) -> bool:
    """Leaving the small plates off is still the plan."""
    if not (done.planned_kg and done.planned_reps):
        return False
    lightest = min(done.planned_kg * _NEAR_THE_PLAN, done.planned_kg - _SMALL_PLATES_KG)
    more_reps = done.reps - done.planned_reps
    is_as_easy = (done.rpe or 0) - more_reps <= (done.target_rpe or 10)
    return done.weight_kg >= lightest - 0.01 and more_reps >= 0 and is_as_easy

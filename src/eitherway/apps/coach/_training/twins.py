"""Counts a workout once, if it was both ticked here and logged in another app."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from eitherway.apps.coach._training.exercises import identity
from eitherway.apps.coach._training.history import LoggedSet, by_session

_SAME_KG = 0.3  # The other app may hold the weight in the other unit.
_ACROSS_MIDNIGHT = timedelta(hours=4)


def without_twins(sets: Sequence[LoggedSet]) -> list[LoggedSet]:
    """Drop the imported sets that were also ticked. The rest of their workout joins that one.

    It is done on reading, so that an import, an untick and an undo can come in any order.
    """
    ticked: dict[date, list[LoggedSet]] = defaultdict(list)
    for done in sets:
        if done.workout_id:
            ticked[done.at.date()].append(done)
    if not ticked:
        return list(sets)
    kept = [done for done in sets if done.workout_id]
    for session in by_session(done for done in sets if not done.workout_id):
        began = session[0].at
        days = [ticked.get(day, []) for day in {began.date(), (began + _ACROSS_MIDNIGHT).date()}]
        kept += _unticked(session, days)
    return sorted(kept, key=lambda done: done.at)


def _unticked(session: list[LoggedSet], days: list[list[LoggedSet]]) -> list[LoggedSet]:
    """Takes each twin out of `days`, so that a ticked set stands for one imported set only."""
    pool = [done for day in days for done in day]
    twins = (t for t in pool for done in session if not done.warmup and _is_equal(t, done))
    if not (matched := list(dict.fromkeys(twin.workout_id for twin in twins))):
        return session
    # Equal sets pair off first. Then so do sets of one exercise that were noted down differently.
    for is_twin in (_is_equal, _is_alike):
        left = []
        for done in session:
            found = (
                (day, t)
                for day in days
                for t in day
                if t.workout_id in matched and is_twin(t, done)
            )
            if pair := next(found, None):
                pair[0].remove(pair[1])
            else:
                left.append(done)
        session = left
    return [done._replace(workout_id=matched[0]) for done in session]


def _is_equal(ticked: LoggedSet, imported: LoggedSet) -> bool:
    is_same_weight = abs(ticked.weight_kg - imported.weight_kg) <= _SAME_KG
    is_same_work = is_same_weight and ticked.reps == imported.reps
    return is_same_work and identity(ticked.exercise) == identity(imported.exercise)


def _is_alike(ticked: LoggedSet, imported: LoggedSet) -> bool:
    is_same_kind = ticked.warmup == imported.warmup
    return is_same_kind and identity(ticked.exercise) == identity(imported.exercise)

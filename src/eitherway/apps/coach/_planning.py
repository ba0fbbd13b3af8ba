"""Plans a workout."""

import threading
from collections import defaultdict
from datetime import date

from eitherway.apps.coach._data import lifters, sets, workouts
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.barbell import Barbell
from eitherway.apps.coach._training.history import LoggedSet, working_sets
from eitherway.apps.coach._training.maxes import heaviest_typo
from eitherway.apps.coach._training.profile import Profile, checked_max, checked_week
from eitherway.apps.coach._training.programme import Programme
from eitherway.apps.coach._training.signals import CheckIn, gather
from eitherway.apps.coach._training.terms import Lift
from eitherway.apps.coach._training.tracking import Cause, Max, Tracker
from eitherway.apps.coach._training.workout import AS_GIVEN, FROM_THE_PROFILE, Comparison, Workout
from eitherway.apps.coach._workout_decision import MODE_OF, Strategy, jit_strategy, todays_workout
from eitherway.plugin import Problem, mode_in_force

_CAUSES: dict[Cause, str] = {
    "typed": FROM_THE_PROFILE,
    "planned": "as planned for your workout of {day}",
    "progress": "raised after your workout of {day}",
    "missed": "lowered after missed reps on {day}",
    "break": "lowered for your break",
}
_RECENT_WORKOUTS = 5

# A second tap must wait for the first one's workout, and not ask the model again.
_locks: dict[int, threading.Lock] = defaultdict(threading.Lock)


def plan(
    lifter: Lifter,
    lift: Lift,
    check_in: CheckIn,
    *,
    day: date | None = None,
    week: int | None = None,
    one_rep_max: float | None = None,
    strategy: Strategy | None = None,
    request_key: str | None = None,
) -> Workout:
    day, profile, programme = day or date.today(), lifter.profile, current_programme()
    week = profile.week_on(day) if week is None else checked_week(week)
    with database.reading() as connection:
        history = sets.history(connection, lifter.id, day)
    one_rep_max, source = _resolve_max(lift, one_rep_max, profile, history, programme)
    signals = gather(lift, week, day, one_rep_max, profile.barbell, history, check_in, programme)

    lifter = lifters.stored(lifter)
    decide = todays_workout.using(deadline=programme.deadline, tags={"user_id": lifter.id})
    mode = mode_in_force(decide.using(mode=strategy and MODE_OF[strategy]))
    outcome = decide.using(mode=mode)(signals, programme)
    comparison = None
    if mode == "hybrid" and outcome.divergence:
        comparison = Comparison(**outcome.divergence.details, agrees=outcome.divergence.agrees)
    workout = Workout(
        id=outcome.id,
        lifter_id=lifter.id,
        day=day,
        jit_strategy=jit_strategy(outcome, mode),
        reason=outcome.reason,
        detail=outcome.detail,
        signals=signals,
        max_source=source,
        formula=outcome.rule_value,
        llm=outcome.llm_value,
        comparison=comparison,
        request_key=request_key,
    )
    with database.writing() as connection:
        workouts.add(connection, workout)
    return workout


def plan_once(lifter: Lifter, lift: Lift, check_in: CheckIn, request_key: str) -> Workout:
    with _locks[lifter.id]:
        with database.reading() as connection:
            recent = workouts.latest(connection, lifter.id, _RECENT_WORKOUTS)
        same = (workout for workout in recent if workout.request_key == request_key)
        return next(same, None) or plan(lifter, lift, check_in, request_key=request_key)


def describe_max(found: Max, barbell: Barbell) -> str:
    """Where a max came from."""
    if found.done:
        return f"estimated from {_describe_set(found.done, barbell)}"
    return _CAUSES[found.cause].format(day=found.day)


def _resolve_max(
    lift: Lift,
    explicit: float | None,
    profile: Profile,
    history: list[LoggedSet],
    programme: Programme,
) -> tuple[float, str]:
    """Return the max in the lifter's unit, and a description of where it came from."""
    barbell, typed = profile.barbell, profile.typed(lift)
    if explicit is not None:
        return checked_max(explicit, barbell), AS_GIVEN
    lift_sets = working_sets(history, lift)
    if not (found := Tracker(lift_sets, programme, typed).max):
        raise Problem(
            f"There is no {lift} max, and no recent set of up to 12 reps to estimate it from. "
            "Import a log, or put the max in the profile."
        )
    source = describe_max(found, barbell)
    if found.cause == "typed":
        return round(barbell.from_kg(found.kg), 2), source
    if typo := heaviest_typo(lift_sets, found.kg, programme.estimate):
        source += f"; {_describe_set(typo, barbell)} looks like a typo"
    return round(barbell.from_kg(found.kg), 1), source


def _describe_set(done: LoggedSet, barbell: Barbell) -> str:
    weight = barbell.shown(round(barbell.from_kg(done.weight_kg), 2))
    return f"{weight} for {done.reps} on {done.at.date()}"

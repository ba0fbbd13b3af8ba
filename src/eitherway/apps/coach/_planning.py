"""Plans a workout."""

import threading
from collections import defaultdict
from datetime import date

from eitherway.apps.coach._data import lifters, sets, workouts
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.barbell import Barbell
from eitherway.apps.coach._training.evidence import Cause, Max
from eitherway.apps.coach._training.history import LoggedSet, working_sets
from eitherway.apps.coach._training.maxes import heaviest_typo
from eitherway.apps.coach._training.profile import Profile, checked_max, checked_week
from eitherway.apps.coach._training.programme import Programme
from eitherway.apps.coach._training.signals import CheckIn, gather
from eitherway.apps.coach._training.terms import LIFTS, Lift
from eitherway.apps.coach._training.workout import AS_GIVEN, Comparison, Workout
from eitherway.apps.coach._workout_decision import MODE_OF, Strategy, jit_strategy, todays_workout
from eitherway.plugin import Problem, mode_in_force

_CAUSES: dict[Cause, str] = {
    "typed": "from the profile",
    "planned": "as planned for your workout of {day}",
    "progress": "raised after your workout of {day}",
    "missed": "lowered after missed reps on {day}",
    "hard": "lowered after hard sets on {day}",
    "break": "lowered for your break before {day}",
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
    profile, programme = lifter.profile, current_programme()
    day, typed = day or profile.today(), profile.typed(lift)
    check_in = check_in.model_copy(update={"cycle_length": profile.cycle_length})
    week = profile.week_on(day) if week is None else checked_week(week)
    with database.reading() as connection:
        history = sets.history(connection, lifter.id, day)
    one_rep_max, source = _resolve_max(lift, one_rep_max, profile, history, programme)
    signals = gather(
        lift, week, day, one_rep_max, profile.barbell, history, check_in, programme, typed
    )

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


def current_maxes(lifter: Lifter) -> dict[Lift, Max]:
    """The estimates that a plan would start from today."""
    profile, programme = lifter.profile, current_programme()
    with database.reading() as connection:
        history = sets.history(connection, lifter.id, profile.today())
    found = {lift: profile.strength(lift, history, programme).max for lift in LIFTS}
    return {lift: one for lift, one in found.items() if one}


def describe_max(found: Max, barbell: Barbell) -> str:
    """Where a max came from."""
    if found.done:
        how = "a step towards" if found.is_held_back else "estimated from"
        return f"{how} {_describe_set(found.done, barbell)}"
    return _CAUSES[found.cause].format(day=found.day)


def _resolve_max(
    lift: Lift,
    explicit: float | None,
    profile: Profile,
    history: list[LoggedSet],
    programme: Programme,
) -> tuple[float, str]:
    """Return the max in the lifter's unit, and a description of where it came from."""
    barbell = profile.barbell
    if explicit is not None:
        return checked_max(explicit, barbell), AS_GIVEN
    if not (found := profile.strength(lift, history, programme).max):
        raise Problem(
            f"There is no {lift} max, and no recent set of up to 12 reps to estimate it from. "
            "Import a log, or put the max in the profile."
        )
    source = describe_max(found, barbell)
    typo = heaviest_typo(working_sets(history, lift), found.kg, programme.estimate)
    if typo and found.cause != "typed":
        source += f"; {_describe_set(typo, barbell)} looks like a typo"
    return profile.in_own_unit(found), source


def _describe_set(done: LoggedSet, barbell: Barbell) -> str:
    weight = barbell.shown(round(barbell.from_kg(done.weight_kg), 2))
    return f"{weight} for {done.reps} on {done.at.date()}"

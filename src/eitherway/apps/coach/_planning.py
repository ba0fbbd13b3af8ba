"""Plans a workout, and records the sets that the lifter ticks off."""

from datetime import date

from eitherway.apps.coach._data import lifters, sets, workouts
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.history import LoggedSet, working_sets
from eitherway.apps.coach._training.maxes import heaviest_typo, recent_max
from eitherway.apps.coach._training.profile import Profile, checked_max, checked_week
from eitherway.apps.coach._training.programme import Programme
from eitherway.apps.coach._training.signals import CheckIn, gather
from eitherway.apps.coach._training.terms import Lift
from eitherway.apps.coach._training.ticking import Part, Row, SetEntry, parts_of, to_logged_set
from eitherway.apps.coach._training.workout import Comparison, Workout
from eitherway.apps.coach._workout_decision import MODE_OF, Strategy, jit_strategy, todays_workout
from eitherway.plugin import Problem, mode_in_force


def plan(
    lifter: Lifter,
    lift: Lift,
    check_in: CheckIn,
    *,
    day: date | None = None,
    week: int | None = None,
    one_rep_max: float | None = None,
    strategy: Strategy | None = None,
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
    )
    with database.writing() as connection:
        workouts.add(connection, workout)
    return workout


def use_formula(workout: Workout) -> None:
    """Switch to the formula's plan. The override is logged first, so that none goes missing."""
    if workout.jit_strategy == "llm":
        todays_workout.override(workout.id, workout.formula)
        with database.writing() as connection:
            swapped = workout.model_copy(update={"jit_strategy": "formula_override"})
            workouts.save(connection, swapped)


def parts(workout: Workout) -> list[Part]:
    with database.reading() as connection:
        return parts_of(workout, sets.ticked(connection, workout.id))


def untick(workout: Workout, slot: str) -> None:
    _find_row(workout, slot)
    with database.writing() as connection:
        sets.untick(connection, workout.id, slot)


def tick(workout: Workout, slot: str, entry: SetEntry) -> None:
    """Log a set as done. A lifter's first ticked set starts their programme."""
    done = to_logged_set(workout, *_find_row(workout, slot), entry, current_programme())
    with database.writing() as connection:
        sets.tick(connection, workout.lifter_id, slot, done)
        lifter = lifters.with_id(connection, workout.lifter_id)
        if lifter and not lifter.profile.week_one:
            started = lifter.profile.in_week(workout.signals.week, workout.day)
            lifters.save(connection, lifter._replace(profile=started))


def _find_row(workout: Workout, slot: str) -> tuple[Part, Row]:
    for part in parts(workout):
        for row in part.rows:
            if row.slot == slot:
                return part, row
    raise Problem("That set is no longer in the workout. Here is the current workout.")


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
        return checked_max(explicit, barbell), "as given"
    if typed := profile.max_of(lift):
        return typed, "from the profile"
    lift_sets = working_sets(history, lift)
    if not (best := recent_max(lift_sets, programme.estimate)):
        raise Problem(
            f"There is no {lift} max, and no recent set of up to 12 reps to estimate it from. "
            "Import a log, or put the max in the profile."
        )

    def describe(done: LoggedSet) -> str:
        weight = barbell.shown(round(barbell.from_kg(done.weight_kg), 2))
        return f"{weight} for {done.reps} on {done.at.date()}"

    source = f"estimated from {describe(best.done)}"
    if best.is_upheld:
        source = f"upheld by the workout of {best.done.at.date()}"
    if typo := heaviest_typo(lift_sets, best, programme.estimate):
        source += f"; {describe(typo)} looks like a typo"
    return round(barbell.from_kg(best.kg), 1), source

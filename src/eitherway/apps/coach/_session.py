"""A workout as it is done: ticking, editing and unticking its sets, and ending it."""

from datetime import datetime, time, timedelta

from sqlalchemy import Connection

from eitherway.apps.coach._data import lifters, sets, workouts
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.ticking import Part, Row, SetEntry, parts_of, to_logged_set
from eitherway.apps.coach._training.workout import Workout
from eitherway.apps.coach._workout_decision import todays_workout
from eitherway.plugin import Problem

_IDLE = timedelta(hours=6)
_RECENT_WORKOUTS = 20


class Doubtful(Problem):
    """A set looks like a typo, and is logged only once the lifter confirms it."""


def parts(workout: Workout, slot: str = "", exercise: str = "") -> list[Part]:
    with database.reading() as connection:
        return parts_of(workout, sets.ticked(connection, workout.id), slot, exercise)


def in_progress(lifter: Lifter, now: datetime) -> Workout | None:
    """The latest workout, if it has sets left and was planned today or ticked within hours."""
    with database.reading() as connection:
        for age, workout in enumerate(workouts.latest(connection, lifter.id, _RECENT_WORKOUTS)):
            ticked = sets.ticked(connection, workout.id)
            last = max((done.at for done in ticked.values()), default=None)
            if now - last < _IDLE if last else age == 0 and workout.day == now.date():
                rows = [row for part in parts_of(workout, ticked) for row in part.rows]
                is_over = workout.is_finished or all(r.done or "warmup" in r.slot for r in rows)
                return None if is_over else workout
    return None


def rest_left(workout: Workout, parts: list[Part], now: datetime) -> int:
    """Seconds of rest that remain after the last ticked set."""
    rows = [(part, row) for part in parts for row in part.rows]
    ticks = [(row.done.at, part.key) for part, row in rows if row.done]
    if not ticks or len(ticks) == len(rows) or workout.is_finished:
        return 0
    at, key = max(reversed(ticks), key=lambda tick: tick[0])
    rest = workout.plan.rest_seconds if key == "main" else current_programme().around.rest
    return max(0, round((rest or 0) - (now - at).total_seconds()))


def use_formula(workout: Workout) -> None:
    """Switch to the formula's plan. The override is logged first, so that none goes missing."""
    if workout.jit_strategy == "llm":
        todays_workout.override(workout.id, workout.formula)
        _update(workout, jit_strategy="formula_override")


def finish(workout: Workout) -> None:
    _update(workout, is_finished=True)


def tick(
    workout: Workout,
    slot: str,
    entry: SetEntry,
    now: datetime,
    *,
    exercise: str = "",
    shown: str | None = None,
    is_confirmed: bool = False,
) -> None:
    """Log a set as done, or edit it. A lifter's first ticked set starts their programme.

    Args:
        exercise: Its name, if the plan does not have it.
        shown: The signature of the set as the page had it, empty if that was not ticked.
    """
    programme, barbell = current_programme(), workout.signals.barbell
    with lifters.editing(workout.lifter_id) as (connection, lifter):
        if not workouts.with_id(connection, workout.id):
            raise Problem("This workout has been deleted.")
        part, row = _find_row(connection, workout, slot, exercise)
        stored = SetEntry.of(row.done, barbell) if row.done else None
        if stored == entry:
            return
        _check_unchanged(stored, shown)
        is_same_work = stored and (stored.weight, stored.reps) == (entry.weight, entry.reps)
        if not (is_confirmed or is_same_work) and (doubt := part.doubt(row, entry, barbell)):
            raise Doubtful(doubt)
        done = to_logged_set(workout, part, row, entry, now, programme)
        sets.tick(connection, lifter.id, slot, done)
        if not lifter.profile.week_one:
            started = lifter.profile.in_week(workout.signals.week, now.date())
            lifters.save(connection, lifter._replace(profile=started))


def untick(workout: Workout, slot: str, *, shown: str | None = None) -> None:
    with database.writing() as connection:
        if done := sets.ticked(connection, workout.id).get(slot):
            _check_unchanged(SetEntry.of(done, workout.signals.barbell), shown)
            sets.untick(connection, workout.id, slot)


def put_on_its_day(workout: Workout) -> None:
    """Move the sets that were ticked on another day, in order, behind those ticked on time."""
    with database.writing() as connection:
        ticked = sorted(sets.ticked(connection, workout.id).items(), key=lambda one: one[1].at)
        on_time = [done.at for _, done in ticked if done.at.date() == workout.day]
        at = max(on_time, default=datetime.combine(workout.day, time(12)))
        for slot, done in ticked:
            if done.at.date() != workout.day:
                at = min(at + timedelta(seconds=1), datetime.combine(workout.day, time.max))
                sets.tick(connection, workout.lifter_id, slot, done._replace(at=at))


def delete(workout: Workout) -> None:
    with database.writing() as connection:
        if sets.ticked(connection, workout.id):
            raise Problem("This workout has ticked sets. Untick those first, to delete it.")
        workouts.delete(connection, workout.id)


def _check_unchanged(stored: SetEntry | None, shown: str | None) -> None:
    if stored and shown not in (None, stored.signature):
        raise Problem("That set was changed on another page, and is kept as it is shown here.")


def _find_row(
    connection: Connection, workout: Workout, slot: str, exercise: str
) -> tuple[Part, Row]:
    for part in parts_of(workout, sets.ticked(connection, workout.id), slot, exercise):
        for row in part.rows:
            if row.slot == slot:
                return part, row
    raise Problem("That set is not in the workout.")


def _update(workout: Workout, **changes: object) -> None:
    with database.writing() as connection:
        stored = workouts.with_id(connection, workout.id) or workout
        workouts.save(connection, stored.model_copy(update=changes))

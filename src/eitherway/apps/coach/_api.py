"""The coach's public functions."""

import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any

from eitherway.apps.coach import _briefing, _importing, _planning
from eitherway.apps.coach._data import lifters, sets
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._logs.hints import Hints, Order
from eitherway.apps.coach._training.signals import CheckIn
from eitherway.apps.coach._training.terms import DistanceUnit, Lift, Unit
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._workout_decision import Strategy


class _When(Value):
    day: date | None


class _WorkoutRequest(_When):
    lift: Lift
    week: int | None
    one_rep_max: float | None
    strategy: Strategy | None


def import_log(
    file: str | os.PathLike[str],
    *,
    unit: Unit | None = None,
    distance_unit: DistanceUnit | None = None,
    date_order: Order | None = None,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    activities: Mapping[str, str] | None = None,
    replace: bool = False,
    intelligence: bool = True,
    lifter: str | None = None,
) -> dict[str, Any]:
    """Add what is new in a training app's export, all or nothing.

    It reads Strong, Hevy, FitNotes, StrongLifts, Strava, Garmin Connect and the coach's own data.

    Args:
        unit: Of the weights, where the file names none.
        distance_unit: Of the distances. By default km goes with kg, and miles with lb.
        date_order: For a file whose dates all read both ways, such as 03/04/2025.
        encoding: Such as `cp1251`. By default UTF-8, UTF-16 or, with a warning, Windows-1252.
        columns: What unknown headers mean, such as `{"Dato": "date"}`. It is remembered.
        activities: Likewise, such as `{"Løb": "run"}`. The others are `ride`, `other` and `skip`.
        replace: First remove every set that this lifter imported before. Ticked sets stay.
        intelligence: False keeps the model from writing the active weeks' briefs.
        lifter: A name. A new name adds a lifter.
    """
    hints = Hints.checked(
        unit=unit,
        distance_unit=distance_unit,
        date_order=date_order,
        encoding=encoding,
        columns=columns or {},
        activities=activities or {},
    )
    with database.reading() as connection:
        known = lifters.find(connection, lifter)
    log = _importing.read_file(file, hints, known.profile if known else None)
    owner, changes = _importing.store(log, lifter, replace=replace)
    _briefing.every_week(owner, intelligence=intelligence, retry=True)
    return {
        "imported": len(changes.new),
        "corrected": len(changes.corrected),
        "known": log.size - len(changes.new) - len(changes.corrected),
        "skipped": log.skipped,
        "app": log.app,
        "lifter": owner.name,
        "unit": owner.profile.barbell.unit,
    }


def export_sets(*, lifter: str | None = None) -> Iterator[dict[str, Any]]:
    """Every set, run and ride, oldest first."""
    lifter_id = lifters.chosen(lifter).id
    with database.reading() as connection:
        history = sets.history(connection, lifter_id)
    return (
        {
            "date": done.at.isoformat(timespec="seconds"),
            "exercise": done.exercise,
            "weight_kg": done.weight_kg,
            "reps": done.reps,
            "warmup": done.warmup,
            "rpe": done.rpe,
            "distance_km": round(done.metres / 1000, 4),
            "seconds": done.seconds,
        }
        for done in history
    )


def plan_workout(
    lift: Lift,
    *,
    one_rep_max: float | None = None,
    week: int | None = None,
    day: date | None = None,
    soreness: Mapping[str, int] | None = None,
    sleep: int = 3,
    energy: int = 3,
    cycle_day: int | None = None,
    disruptions: Iterable[str] = (),
    note: str = "",
    strategy: Strategy | None = None,
    lifter: str | None = None,
) -> dict[str, Any]:
    """Plan a workout and store it.

    Args:
        one_rep_max: In the lifter's unit. By default it follows the profile and the log.
        week: Of the programme. By default, where the lifter is.
        day: By default today. Only sets up to that day count.
        soreness: From 1 to 10 by muscle, such as `{"quads": 8}`.
        sleep: From 1 to 5, as is `energy`.
        disruptions: Each `KIND:SEVERITY`, or `KIND:SEVERITY:LIFT,LIFT` if not for all lifts.
        note: Anything else. Only the model reads it.
        strategy: For this workout only. By default, the stored one.
    """
    check_in = CheckIn.checked(
        soreness=soreness or {},
        sleep=sleep,
        energy=energy,
        cycle_day=cycle_day,
        disruptions=disruptions,
        note=note,
    )
    request = _WorkoutRequest.checked(
        lift=lift, day=day, week=week, one_rep_max=one_rep_max, strategy=strategy
    )
    return _planning.plan(lifters.chosen(lifter), check_in=check_in, **dict(request)).to_json()


def weekly_brief(
    day: date | None = None,
    *,
    generate: bool = False,
    intelligence: bool = True,
    lifter: str | None = None,
) -> dict[str, Any]:
    """The snapshot and brief of the week that holds `day`, or else of the latest with training.

    Args:
        generate: Ask the model now, whether or not the week is active.
        intelligence: False gives code's brief, and calls no model.
    """
    day = _When.checked(day=day).day
    found = lifters.chosen(lifter)
    return _briefing.one_week(found, day, intelligence=intelligence, generate=generate).to_json()

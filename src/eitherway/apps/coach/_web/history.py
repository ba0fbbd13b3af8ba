"""Every workout, planned or imported."""

from datetime import datetime, time
from itertools import groupby
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from eitherway.apps.coach._data import sets, workouts
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._training.history import LoggedSet, by_session
from eitherway.apps.coach._web.frame import Who, page
from eitherway.apps.coach._weeks.units import Units, describe_amount

router = APIRouter()

_PAGE_SIZE = 25


@router.get("/{lifter_id:int}/history")
def show_history(request: Request, lifter: Who, start: Annotated[int, Query(ge=0)] = 0) -> Response:
    units = Units(lifter.profile.barbell.unit)
    with database.reading() as connection:
        done = {one[0].session: one for one in by_session(sets.history(connection, lifter.id))}
        planned = workouts.days(connection, lifter.id)
        times: dict[Any, datetime] = {
            key: datetime.combine(day, time.max) for key, day in planned.items()
        }
        times |= {key: session[0].at for key, session in done.items()}
        newest_first = sorted(times, key=lambda key: (times[key], str(key)), reverse=True)
        entries = [
            {
                "at": times[key],
                "workout": workouts.with_id(connection, key) if key in planned else None,
                "exercises": _by_exercise(done.get(key, []), units),
            }
            for key in newest_first[start : start + _PAGE_SIZE]
        ]
    return page(
        request,
        "history",
        lifter,
        entries=entries,
        newer=max(0, start - _PAGE_SIZE) if start else None,
        older=start + _PAGE_SIZE if len(newest_first) > start + _PAGE_SIZE else None,
    )


def _by_exercise(session: list[LoggedSet], units: Units) -> dict[str, str]:
    """Each exercise's working sets, with equal ones counted together."""
    amounts: dict[str, list[str]] = {}
    for done in session:
        if not done.warmup or all(other.warmup for other in session):
            amount = describe_amount(done, units.of_weight, units.of_distance)
            rated = f" at RPE {done.rpe:g}" if done.rpe else ""
            amounts.setdefault(done.exercise, []).append(amount + rated)
    return {
        exercise: ", ".join(
            amount if (count := len(list(same))) == 1 else f"{amount} ({count} sets)"
            for amount, same in groupby(found)
        )
        for exercise, found in amounts.items()
    }

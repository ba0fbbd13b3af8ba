"""The chart of estimated maxes."""

from fastapi import APIRouter, Request, Response

from eitherway.apps.coach._data import sets
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._planning import describe_max
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.terms import LIFTS
from eitherway.apps.coach._web.frame import Who, page

router = APIRouter()


@router.get("/{lifter_id:int}/progress")
def show_progress(request: Request, lifter: Who) -> Response:
    profile, programme = lifter.profile, current_programme()
    with database.reading() as connection:
        history = sets.history(connection, lifter.id, profile.today())
    lines, maxes = [], {}
    for lift in LIFTS:
        strength = profile.strength(lift, history, programme)
        if strength.last_day and strength.by_day:
            days = sorted(strength.by_day)
            weights = [round(profile.in_own_unit(strength.by_day[day]), 1) for day in days]
            lines.append({"name": lift, "x": [*map(str, days)], "y": weights})
        if found := strength.max:
            maxes[lift] = profile.in_own_unit(found), describe_max(found, profile.barbell)
    chart = {"kind": "lines", "unit": profile.barbell.unit, "series": lines}
    return page(request, "progress", lifter, chart=chart, maxes=maxes)

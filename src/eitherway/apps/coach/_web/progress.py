"""The chart of estimated maxes."""

from fastapi import APIRouter, Request, Response

from eitherway.apps.coach._data import sets
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.history import working_sets
from eitherway.apps.coach._training.maxes import daily_bests, recent_max
from eitherway.apps.coach._training.terms import LIFTS
from eitherway.apps.coach._web.frame import Who, page

router = APIRouter()


@router.get("/{lifter_id:int}/progress")
def show_progress(request: Request, lifter: Who) -> Response:
    with database.reading() as connection:
        history = sets.history(connection, lifter.id)
    barbell, table = lifter.profile.barbell, current_programme().estimate
    lines, maxes = [], {}
    for lift in LIFTS:
        lift_sets = working_sets(history, lift)
        if bests := daily_bests(lift_sets, table):
            weights = [round(barbell.from_kg(best.kg), 1) for best in bests.values()]
            lines.append({"name": lift, "x": [*map(str, bests)], "y": weights})
            maxes[lift] = recent_max(lift_sets, table)
    chart = {"kind": "lines", "unit": barbell.unit, "series": lines}
    return page(request, "progress", lifter, chart=chart, maxes=maxes)

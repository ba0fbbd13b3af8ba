"""The chart of estimated maxes."""

from fastapi import APIRouter, Request, Response

from eitherway.apps.coach._data import sets
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._planning import describe_max
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.history import working_sets
from eitherway.apps.coach._training.terms import LIFTS
from eitherway.apps.coach._training.tracking import Tracker
from eitherway.apps.coach._web.frame import Who, page

router = APIRouter()


@router.get("/{lifter_id:int}/progress")
def show_progress(request: Request, lifter: Who) -> Response:
    with database.reading() as connection:
        history = sets.history(connection, lifter.id)
    barbell, programme = lifter.profile.barbell, current_programme()
    lines, maxes = [], {}
    for lift in LIFTS:
        tracker = Tracker(working_sets(history, lift), programme, lifter.profile.typed(lift))
        if tracker.by_day:
            weights = [round(barbell.from_kg(kg), 1) for kg in tracker.by_day.values()]
            lines.append({"name": lift, "x": [*map(str, tracker.by_day)], "y": weights})
        if tracker.max:
            maxes[lift] = barbell.from_kg(tracker.max.kg), describe_max(tracker.max, barbell)
    chart = {"kind": "lines", "unit": barbell.unit, "series": lines}
    return page(request, "progress", lifter, chart=chart, maxes=maxes)

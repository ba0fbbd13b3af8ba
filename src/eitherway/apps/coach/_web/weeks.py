"""The weeks and their briefs."""

from collections import Counter
from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from eitherway.apps.coach import _briefing
from eitherway.apps.coach._training.terms import KG_IN, METRES_IN
from eitherway.apps.coach._web.frame import Form, Who, go_to, page, text
from eitherway.apps.coach._weeks.facts import Facts
from eitherway.apps.coach._weeks.snapshot import BY_MODEL, REASONS, WHY
from eitherway.apps.coach._weeks.units import Units, duration

router = APIRouter(prefix="/{lifter_id:int}/weeks")

_PAGE_SIZE = 26


@router.get("")
def show_weeks(
    request: Request,
    lifter: Who,
    start: Annotated[int, Query(ge=0)] = 0,
    failed: date | None = None,
    record: Annotated[str, Query(pattern="^[0-9a-f]*$")] = "",
) -> Response:
    newest_first = _briefing.every_week_at_once(lifter)[::-1]
    shown, units = newest_first[start : start + _PAGE_SIZE], Units(lifter.profile.barbell.unit)
    counts = Counter(snapshot.shown.reason for snapshot in newest_first)
    return page(
        request,
        "weeks",
        lifter,
        snapshots=shown,
        charts=_charts([snapshot.facts for snapshot in shown], units),
        shares={
            reason: (counts[reason], counts[reason] / counts.total())
            for reason in REASONS
            if counts
        },
        by_model=BY_MODEL,
        causes=WHY,
        units=units,
        duration=duration,
        failed=failed,
        record=record,
        start=start,
        newer=max(0, start - _PAGE_SIZE) if start else None,
        older=start + _PAGE_SIZE if len(newest_first) > start + _PAGE_SIZE else None,
    )


@router.post("/{monday}")
def generate(lifter: Who, monday: date, form: Form, start: int = 0) -> Response:
    written = _briefing.one_week(lifter, monday, generate=True, replaces=text(form, "was")).shown
    failed = "" if written.source == "llm" else f"&failed={monday}&record={written.outcome_id}"
    return go_to(lifter.id, f"weeks?start={start}{failed}#week-{monday}")


def _charts(weeks: list[Facts], units: Units) -> dict[str, dict[str, Any]]:
    def chart(unit: str, series: dict[str, list[float]]) -> dict[str, Any]:
        mondays = [str(week.monday) for week in weeks]
        bars = [
            {"name": name, "x": mondays, "y": [round(value, 1) for value in values]}
            for name, values in series.items()
            if any(values)
        ]
        return {"kind": "bars", "unit": unit, "series": bars}

    kg, metres = KG_IN[units.of_weight], METRES_IN[units.of_distance]
    distances = {
        str(sport): [w.sports[sport].metres / metres if sport in w.sports else 0 for w in weeks]
        for sport in sorted({sport for week in weeks for sport in week.sports})
    }
    charts = {
        "Tonnage": chart(units.of_weight, {"tonnage": [week.tonnage_kg / kg for week in weeks]}),
        "Distance": chart(units.of_distance, distances),
    }
    return {title: drawn for title, drawn in charts.items() if drawn["series"]}

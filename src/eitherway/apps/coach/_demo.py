"""The coach's jobs in `eitherway demo`."""

from datetime import date
from pathlib import Path

from eitherway.apps.coach._api import import_log, plan_workout, weekly_brief

_LOG = Path(__file__).with_name("demo.csv")
_DAY_AFTER_LOG = date(2026, 3, 16)


def _brief() -> str:
    import_log(_LOG, unit="kg", intelligence=False)  # This is what writes the briefs.
    return str(weekly_brief(intelligence=False)["text"])


def _workout() -> str:
    workout = plan_workout("squat", day=_DAY_AFTER_LOG, strategy="formula")
    sets = workout["main_sets"]
    reps, weight = sets[0]["reps"], sets[0]["weight"]
    return f"{len(sets)} × {reps} at {weight:g} kg, at RPE {workout['target_rpe']:g}"


JOBS = {
    "Brief from coach: a training log's last week, in code's own words": _brief,
    "Workout from coach: the next squats after that log, by the formula": _workout,
}

"""The coach's jobs in `eitherway demo`."""

from datetime import date
from pathlib import Path

from eitherway.apps.coach._api import import_log, plan_workout, weekly_brief

_LOG = Path(__file__).with_name("demo.csv")
_DAY_AFTER_LOG = date(2026, 3, 16)
_NOTE = "Slept badly, and my knee aches."


def _workout() -> str:
    import_log(_LOG, unit="kg", intelligence=False)
    workout = plan_workout("squat", day=_DAY_AFTER_LOG, note=_NOTE)
    if not (sets := workout["main_sets"]):
        return "Skip the squat today."
    reps, weight = sets[0]["reps"], sets[0]["weight"]
    return f"{len(sets)} × {reps} at {weight:g} kg, at RPE {workout['target_rpe']:g}"


def _brief() -> str:
    return str(weekly_brief(generate=True)["text"])


JOBS = {f'Workout: squats, with the note "{_NOTE}"': _workout, "Weekly brief": _brief}

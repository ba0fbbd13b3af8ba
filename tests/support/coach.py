"""Signals, logs and answers for the coach's tests."""

from datetime import date, datetime, time, timedelta

from eitherway.apps.coach._training.barbell import usual_barbell
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.programme import programme_with
from eitherway.apps.coach._training.signals import CheckIn, gather
from eitherway.apps.coach._training.strength import Strength

FRIDAY = date(2026, 3, 6)
PROGRAMME = programme_with()
STRONG = "Date,Workout Name,Duration,Exercise Name,Set Order,Weight,Reps,Distance,Seconds,RPE\n"


def done(days_ago, exercise="Squat", weight=100, reps=5, sets=1, **rest):
    at = datetime.combine(FRIDAY - timedelta(days_ago), time(18))
    return [LoggedSet(at, exercise, weight, reps, **rest)] * sets


def signals(lift="squat", week=1, one_rep_max=140, barbell=None, history=(), **check_in):
    barbell, history = barbell or usual_barbell("kg"), sorted(history, key=lambda s: s.at)
    return gather(lift, week, FRIDAY, one_rep_max, barbell, history, CheckIn(**check_in), PROGRAMME)


def max_of(history):
    return Strength(sorted(history, key=lambda s: s.at), PROGRAMME).max


def adjustment(intensity=1.0, sets=0, skip=False, rationale=("As planned.",)):
    return {
        "intensity_modifier": intensity,
        "set_modifier": sets,
        "skip_main_lift": skip,
        "rationale": list(rationale),
    }


def strong_file(folder, sets):
    """A Strong export, whose weights are kg but do not say so."""
    rows = (
        f"{s.at},A,1h,{_quoted(s.exercise)},{'W' if s.warmup else 1},{s.weight_kg},{s.reps},"
        f"{s.metres / 1000},{s.seconds},{s.rpe or ''}\n"
        for s in sets
    )
    (folder / "strong.csv").write_text(STRONG + "".join(rows))
    return folder / "strong.csv"


def choice(facts="BA", focus="P", note="Nice work."):
    return {"facts": list(facts), "focus": focus, "note": note}


def _quoted(text):
    return '"{}"'.format(text.replace('"', '""'))

"""Exports that do not have a row for each set. Each is rewritten as a plain table that does."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from eitherway.apps.coach._logs.columns import read_header
from eitherway.apps.coach._training.terms import words

PLAIN_HEADER = (
    "Date",
    "Exercise",
    "Weight",
    "Weight Unit",
    "Reps",
    "Distance",
    "Distance Unit",
    "Time",
)

STRAVA, UNKNOWN_APP = "Strava", "an app for runs and rides"

_SET_COLUMN = re.compile(r"set (\d+) (reps|kgs?|lbs?)")
_IN_FIVES = re.compile(r"\d*([05]([.,]0*)?|[27][.,]50*)")
_STRAVA_NAMES = {
    "aktivitatsdatum": "activity date",
    "aktivitatsart": "activity type",
    "verstrichene zeit": "elapsed time",
    "bewegungszeit": "moving time",
    "distanz": "distance",
}
_AS_IN_STRAVA = {"exercise": "activity type", "date": "activity date", "time": "elapsed time"}
_GYM_SESSIONS = ("weight training", "strength training", "gewichtstraining")
# Garmin gives these in metres, whatever the account's unit.
_IN_METRES = re.compile(r"\b(swim\w*|track|rowing)\b")
# Garmin always gives hours. A spreadsheet may drop the seconds, but keeps a fraction with minutes.
_HOURS_AND_MINUTES = re.compile(r"0?\d:\d\d")


class Plain(NamedTuple):
    date: str
    exercise: str
    weight: str = ""
    weight_unit: str = ""
    reps: str = ""
    distance: str = ""
    distance_unit: str = ""
    time: str = ""


class Layout(NamedTuple):
    app: str
    rows_in: Callable[[Sequence[str]], Iterator[Plain]]
    """Takes a row as wide as the header. Raises `ValueError`."""


def layout_of(header: Sequence[str]) -> Layout | None:
    names = [_STRAVA_NAMES.get(name := " ".join(words(cell)), name) for cell in header]
    if "set 1 reps" in names and "exercise" in names and _starting("date", names):
        return _stronglifts(names)
    if {"exercise 1", "set 1", "date"} <= set(names):
        return _older_stronglifts(names)
    if {"activity date", "activity type", "distance"} <= set(names):
        return _strava(names)
    if {"activity type", "date", "distance", "time"} <= set(names):
        return _garmin(names, "Garmin Connect")
    # The same two in another language, once the lifter has said which column is which.
    if {"exercise", "date", "distance", "time"} <= set(names) and read_header(header).missing:
        if names.count("distance") == 1:
            return _garmin(["activity type" if n == "exercise" else n for n in names], UNKNOWN_APP)
        return _strava([_AS_IN_STRAVA.get(name, name) for name in names])
    return None


def _stronglifts(names: list[str]) -> Layout:
    """A row for each exercise, with a pair of columns for each set."""
    found = [(at, match) for at, name in enumerate(names) if (match := _SET_COLUMN.fullmatch(name))]
    reps_at = {match[1]: at for at, match in found if match[2] == "reps"}
    weights = {match[1]: (at, match[2]) for at, match in found if match[2] != "reps"}
    when_at = _starting("date", names)[:1] + _starting("start time", names)[:1]

    def rows_in(cells: Sequence[str]) -> Iterator[Plain]:
        when, exercise = (
            " ".join(cells[at] for at in when_at).strip(),
            cells[names.index("exercise")],
        )
        for number, at in reps_at.items():
            if cells[at].strip("0.,"):  # No reps is a set that was not done.
                weight_at, unit = weights.get(number, (None, ""))
                yield Plain(
                    when, exercise, "" if weight_at is None else cells[weight_at], unit, cells[at]
                )

    return Layout("StrongLifts", rows_in)


def _older_stronglifts(names: list[str]) -> Layout:
    """A row for each workout, with the same columns over again for each exercise."""
    starts = [at for at, name in enumerate(names) if re.fullmatch(r"exercise \d+", name)]

    def rows_in(cells: Sequence[str]) -> Iterator[Plain]:
        for start, end in pairwise([*starts, len(names)]):
            group = dict(zip(names[start:end], cells[start:end], strict=True))
            kg, lb = group.get("weight kg", ""), group.get("weight lb", "")
            # Where it gives both, the one that plates can make is the one that was lifted.
            is_lb = lb and (not kg or (_IN_FIVES.fullmatch(lb) and not _IN_FIVES.fullmatch(kg)))
            weight = (lb, "lb") if is_lb else (kg, "kg") if kg else (group.get("weight", ""), "")
            for name, reps in group.items():
                if re.fullmatch(r"set \d+", name) and reps.strip("0.,-"):
                    yield Plain(cells[names.index("date")], cells[start], *weight, reps)

    return Layout("StrongLifts", rows_in)


def _strava(names: list[str]) -> Layout:
    """Distance and times stand twice. One distance is in the account's unit, and one in metres."""
    distances = [at for at, name in enumerate(names) if name == "distance"]
    times = [*_starting("moving time", names), *_starting("elapsed time", names)]

    def rows_in(cells: Sequence[str]) -> Iterator[Plain]:
        when, kind = cells[names.index("activity date")], cells[names.index("activity type")]
        found = [cells[at] for at in distances if cells[at]]
        time = next((cells[at] for at in times if cells[at].strip("0.,")), "")
        if len(found) > 1:  # The one in metres has more whole digits, wherever its column is.
            metres = max(reversed(found), key=lambda cell: len(re.split(r"[.,]\d\d?$", cell)[0]))
            yield _activity(when, kind, time)._replace(distance=metres, distance_unit="m")
        else:
            yield _with_distance(_activity(when, kind, time), "".join(found))

    return Layout(STRAVA, rows_in)


def _garmin(names: list[str], app: str) -> Layout:
    def rows_in(cells: Sequence[str]) -> Iterator[Plain]:
        when, kind, time, distance = (
            cells[names.index(name)].replace("--", "")
            for name in ("date", "activity type", "time", "distance")
        )
        time += ":00" if _HOURS_AND_MINUTES.fullmatch(time) else ""
        yield _with_distance(_activity(when, kind, time.replace(",", ".")), distance)

    return Layout(app, rows_in)


def _activity(when: str, kind: str, time: str) -> Plain:
    if " ".join(words(kind)) in _GYM_SESSIONS:  # It would count beside the lifting app's own.
        raise ValueError("It is a gym session with no sets. Import those from your lifting app.")
    return Plain(when, kind, time=time)


def _with_distance(row: Plain, distance: str) -> Plain:
    if _IN_METRES.search(row.exercise.lower()) and re.fullmatch(
        r"\d{2,}|\d+([.,]\d{3})+", distance
    ):
        return row._replace(distance=re.sub("[.,]", "", distance), distance_unit="m")
    return row._replace(distance=distance)


def _starting(prefix: str, names: list[str]) -> list[int]:
    return [at for at, name in enumerate(names) if name.startswith(prefix)]

"""Exports that do not have a row for each set. Each is rewritten as a plain table that does."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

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

_SET_COLUMN = re.compile(r"set (\d+) (reps|kgs?|lbs?)")
_STRAVA_NAMES = {
    "aktivitatsdatum": "activity date",
    "aktivitatsart": "activity type",
    "verstrichene zeit": "elapsed time",
    "bewegungszeit": "moving time",
    "distanz": "distance",
}
_GYM_SESSIONS = ("weight training", "strength training", "gewichtstraining")
# Garmin gives these in metres, whatever the account's unit.
_IN_METRES = re.compile(r"\b(swim\w*|track|rowing)\b")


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
    if {"activity date", "activity type", "distance"} <= set(names):
        return _strava(names)
    if {"activity type", "date", "distance", "time"} <= set(names):
        return _garmin(names)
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

    return Layout("Strava", rows_in)


def _garmin(names: list[str]) -> Layout:
    def rows_in(cells: Sequence[str]) -> Iterator[Plain]:
        when, kind, time, distance = (
            cells[names.index(name)].replace("--", "")
            for name in ("date", "activity type", "time", "distance")
        )
        yield _with_distance(_activity(when, kind, time.replace(",", ".")), distance)

    return Layout("Garmin Connect", rows_in)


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

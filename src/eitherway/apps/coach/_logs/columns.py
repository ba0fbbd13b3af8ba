"""What each export calls its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from eitherway.apps.coach._training.terms import words

Field = Literal[
    "date", "exercise", "kind", "weight", "weight_unit", "reps", "rpe", "distance",
    "distance_unit", "time", "note",
]  # fmt: skip

Nameable = Literal["date", "exercise", "weight", "reps", "rpe", "distance", "time"]
"""What a lifter can say that a column holds. `exercise` is also an activity's type."""

REQUIRED: tuple[Field, ...] = ("date", "exercise", "weight", "reps")

UNITS = {
    **dict.fromkeys(["kg", "kgs", "kilo", "kilos", "kilogram", "kilograms"], "kg"),
    **dict.fromkeys(["lb", "lbs", "pound", "pounds"], "lb"),
    **dict.fromkeys(["km", "kms", "kilometers", "kilometres"], "km"),
    **dict.fromkeys(["mi", "mile", "miles"], "mi"),
    **dict.fromkeys(["m", "meter", "meters", "metres"], "m"),
    **dict.fromkeys(["yd", "yds", "yards"], "yd"),
    **dict.fromkeys(["ft", "feet"], "ft"),
    "cm": "cm",
}

# Strong in English, German and French, then Hevy and FitNotes.
_NAMES: dict[Field, tuple[str, ...]] = {
    "date": ("date", "datum", "start time"),
    "exercise": (
        "exercise name", "name der übung", "übungsname", "nom de l'exercice", "exercise title",
        "exercise",
    ),
    "kind": ("set order", "reihenfolge festlegen", "ordre de la série", "set type"),
    "weight": ("weight", "gewicht", "poids"),
    "weight_unit": ("weight unit", "unit", "units", "gewichtseinheit", "unité de poids"),
    "reps": ("reps", "wiederh.", "wiederholungen", "wdh.", "répétitions"),
    "rpe": ("rpe",),
    "distance": ("distance", "entfernung", "distanz"),
    "distance_unit": ("distance unit", "entfernungseinheit", "unité de distance"),
    "time": ("seconds", "sekunden", "secondes", "duration seconds", "time"),
    "note": ("comment", "notes", "workout notes"),
}  # fmt: skip


class Column(NamedTuple):
    position: int
    unit: str | None
    """The unit that its header names."""


@dataclass(frozen=True)
class Header:
    cells: Sequence[str]
    columns: dict[Field, list[Column]]

    @property
    def missing(self) -> list[Field]:
        return [field for field in REQUIRED if field not in self.columns]

    @property
    def app(self) -> str:
        named = "".join(words(self.cells[self.columns["exercise"][0].position]))
        if named == "exercise" and "category" not in (cell.strip().lower() for cell in self.cells):
            return "a spreadsheet"
        return {"exercisetitle": "Hevy", "exercise": "FitNotes"}.get(named, "Strong")

    @property
    def ends_in_free_text(self) -> bool:
        return any(c.position == len(self.cells) - 1 for c in self.columns.get("note", []))


def translated(cells: Sequence[str], meanings: Mapping[str, str]) -> list[str]:
    """Put in English the headers that the lifter has explained. A unit in one stays."""
    known = {tuple(words(name)): field for name, field in meanings.items()}
    found = []
    for cell in cells:
        field, last = known.get(tuple(words(cell))), (words(cell) or [""])[-1]
        found.append(f"{field} {last if last in UNITS else ''}".strip() if field else cell)
    return found


def field_of(cell: str) -> Field | None:
    return next(iter(read_header([cell]).columns), None)


def read_header(cells: Sequence[str]) -> Header:
    columns: dict[Field, list[Column]] = {}
    for position, cell in enumerate(cells):
        *name, last = words(cell) or [""]
        unit = UNITS.get(last)
        if unit and not name:  # Strong's oldest files name a column by its unit alone.
            name = ["weight" if unit in ("kg", "lb") else "distance"]
        if field := _FIELDS.get("".join(name if unit else [*name, last])):
            columns.setdefault(field, []).append(Column(position, unit))
    return Header(cells, columns)


_FIELDS = {"".join(words(name)): field for field, names in _NAMES.items() for name in names}

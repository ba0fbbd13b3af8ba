"""From an export's rows to sets."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from typing import Literal, TypedDict

from eitherway.apps.coach._logs.amounts import Amounts
from eitherway.apps.coach._logs.columns import UNITS, Field
from eitherway.apps.coach._logs.dates import AmbiguousDate, Dates, Order
from eitherway.apps.coach._logs.table import Table, read_table
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.terms import (
    DISTANCE_WITH,
    KG_IN,
    METRES_IN,
    DistanceUnit,
    Unit,
    figure,
    words,
)
from eitherway.apps.coach._training.values import Value, one_line
from eitherway.plugin import Problem

# Past these, a figure is a slip of the thumb.
_MOST_REPS, _MOST_LOADED_REPS = 2000, 200
_MOST_KG, _MOST_ASSISTANCE_KG = 1000, 200
_MOST_KM, _MOST_HOURS = 1000, 24
_LONGEST_NAME = 200

_WARMUP = frozenset({"w", "warmup"})
_WORKING = frozenset({"", "normal", "f", "failure", "d", "drop", "dropset"})


class Hints(Value):
    """What the user says of a file. Each applies only where the file itself is silent."""

    unit: Unit | None = None
    distance_unit: DistanceUnit | None = None
    date_order: Order | None = None


class Skipped(TypedDict):
    line: int
    why: str


class Unsaid(Problem):
    """The file cannot be read without a hint."""

    def __init__(self, hint: Literal["unit", "date_order"], cause: str, fix: str) -> None:
        super().__init__(f"{cause} {fix}")
        self.hint, self.cause = hint, cause


@dataclass
class Log:
    app: str
    sets: list[LoggedSet] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    units: Counter[str] = field(default_factory=Counter)
    """How many weights were written in each."""
    assumed_unit: Unit | None = None
    """The user's unit, if the file's weights had none."""


def read_log(data: bytes, hints: Hints) -> Log:
    """Raises `Problem` for the file. A row that is wrong costs only itself."""
    table = read_table(data)
    reader = _Reader(table, hints)
    for line, cells in table.rows:
        try:
            if found := reader.set_in(cells):
                reader.log.sets.append(found)
        except ValueError as error:
            reader.log.skipped.append({"line": line, "why": str(error)})
        except AmbiguousDate as date:
            cause = f"Line {line}: in {date}, the day or the month could come first."
            fix = "Give --date-order day-first or --date-order month-first."
            raise Unsaid("date_order", cause, fix) from None
    return reader.log


class _Reader:
    def __init__(self, table: Table, hints: Hints) -> None:
        self.log = Log(table.header.app)
        self._header, self._width, self._hints = table.header, table.width, hints
        rows = [row.cells for row in table.rows if row.cells]
        self._dates = Dates((self._cell(cells, "date") for cells in rows), hints.date_order)
        figures: tuple[Field, ...] = ("weight", "reps", "distance", "rpe")
        amounts = Amounts((self._cell(c, f) for c in rows for f in figures), table.delimiter)
        # A log repeats a few hundred spellings over and over.
        self._with_unit, self._plain = cache(amounts.with_unit), cache(amounts.plain)
        self._seconds = cache(amounts.seconds)
        self._name, self._word = cache(one_line), cache(lambda cell: "".join(words(cell)))

    def set_in(self, cells: list[str] | None) -> LoggedSet | None:
        """None for a row that is no set, such as a rest timer. Raises `ValueError`."""
        if cells is None:
            raise ValueError("Its quotes do not match.")
        width = len(self._header.cells)
        if len(cells) <= self._header.columns["reps"][0].place:
            raise ValueError(f"It does not reach across the {width} columns. Is it cut off?")
        cells = self._with_whole_name(cells) if len(cells) > width else cells
        is_too_wide = len(cells) > self._width or any(cells[width:])
        if is_too_wide and not (self._header.ends_in_free_text and cells[width - 1]):
            raise ValueError(f"It has {len(cells)} cells under {width} columns.")
        return self._set(cells)

    def _with_whole_name(self, cells: list[str]) -> list[str]:
        """FitNotes leaves a comma in a name unquoted. That pushes words into the weight's place."""
        name, weight = (self._header.columns[f][0].place for f in ("exercise", "weight"))
        extra = len(cells) - len(self._header.cells) if name < weight else 0
        end = name + 1 + len([*takewhile(self._is_words, cells[weight : weight + extra])])
        return [*cells[:name], ", ".join(cells[name:end]), *cells[end:]]

    def _is_words(self, cell: str) -> bool:
        try:
            self._with_unit(cell, "weight")
        except ValueError:
            return True
        return False

    def _set(self, cells: list[str]) -> LoggedSet | None:
        kind = self._word(self._cell(cells, "kind"))
        weight, weight_unit = self._measure(cells, "weight", "weight_unit")
        distance, distance_unit = self._measure(cells, "distance", "distance_unit")
        reps = self._plain(self._cell(cells, "reps"), "number of reps")
        if not (kind.isdecimal() or kind in _WARMUP or kind in _WORKING):
            if weight or reps or distance:
                raise ValueError(f"{self._cell(cells, 'kind')[:40]!r} is no kind of set.")
            return None  # A rest timer or a note, in whatever language.
        done = LoggedSet(
            at=self._dates.read(self._cell(cells, "date")),
            exercise=self._name(self._cell(cells, "exercise")),
            reps=int(reps),
            warmup=kind in _WARMUP,
            rpe=self._plain(self._cell(cells, "rpe"), "RPE") or None,
            seconds=self._seconds(self._cell(cells, "time")),
            weight_kg=weight and round(weight * self._kg_in(weight_unit), 3),
            metres=distance and round(distance * self._metres_in(distance_unit), 1),
        )
        if slip := f"{reps:g} is no whole number of reps." if reps % 1 else _slip(done):
            raise ValueError(slip)
        return done

    def _cell(self, cells: list[str], field: Field) -> str:
        for place, _ in self._header.columns.get(field, ()):
            if place < len(cells) and cells[place]:
                return cells[place]
        return ""

    def _measure(self, cells: list[str], field: Field, units: Field) -> tuple[float, str | None]:
        """The unit is the cell's own, the row's or the header's."""
        for place, in_header in self._header.columns.get(field, ()):
            amount, in_cell = self._with_unit(cells[place] if place < len(cells) else "", field)
            if amount:
                in_row = self._word(self._cell(cells, units))
                return amount, in_cell or UNITS.get(in_row, in_row) or in_header
        return 0.0, None

    def _kg_in(self, unit: str | None) -> float:
        if not unit:
            unit = self.log.assumed_unit = self._users_unit("weights")
        if unit not in KG_IN:
            raise ValueError(f"{unit[:40]!r} is no unit of weight. Use kg or lb.")
        self.log.units[unit] += 1
        return KG_IN[unit]

    def _metres_in(self, unit: str | None) -> float:
        unit = unit or self._hints.distance_unit or DISTANCE_WITH[self._users_unit("distances")]
        if unit not in METRES_IN:
            raise ValueError(f"{unit[:40]!r} is no unit of distance. Use km, mi or m.")
        return METRES_IN[unit]

    def _users_unit(self, what: str) -> Unit:
        if not self._hints.unit:
            cause = f"The file does not say which unit its {what} are in."
            raise Unsaid("unit", cause, "Give --unit kg or --unit lb. Nothing was stored.")
        return self._hints.unit


def _slip(done: LoggedSet) -> str | None:
    if not 0 < len(done.exercise) <= _LONGEST_NAME:
        return f"It needs an exercise's name, of at most {_LONGEST_NAME} characters."
    if not (done.reps or done.metres or done.seconds):
        return "It has no reps, distance or time."
    if not 0 <= done.reps <= (_MOST_LOADED_REPS if done.weight_kg > 0 else _MOST_REPS):
        return f"{done.reps} reps is not believable."
    if not -_MOST_ASSISTANCE_KG <= done.weight_kg <= _MOST_KG:
        return f"{figure(done.weight_kg)} kg is not believable."
    if not 0 <= done.metres <= _MOST_KM * 1000:
        return f"{figure(done.metres / 1000)} km is not believable. Is it --distance-unit m?"
    if not 0 <= done.seconds <= _MOST_HOURS * 3600:
        return f"{figure(done.seconds / 3600, 1)} hours is not believable."
    if done.rpe and not 1 <= done.rpe <= 10:
        return f"An RPE runs from 1 to 10, not {done.rpe:g}."
    return None

"""From an export's rows to sets."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import takewhile
from typing import NamedTuple, TextIO, TypedDict

from eitherway.apps.coach._logs.amounts import Amounts
from eitherway.apps.coach._logs.archive import Archive
from eitherway.apps.coach._logs.columns import (
    REQUIRED,
    UNITS,
    Field,
    Header,
    read_header,
    translated,
)
from eitherway.apps.coach._logs.hints import MAX_MEANINGS, Hints, MissingHint
from eitherway.apps.coach._logs.layouts import PLAIN_HEADER, STRAVA, Layout, layout_of
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.terms import (
    DISTANCE_WITH,
    KG_IN,
    METRES_IN,
    Unit,
    figure,
    words,
)
from eitherway.apps.coach._training.values import one_line
from eitherway.apps.coach._training.zones import local_time
from eitherway.apps.coach._weeks.sports import is_too_fast, sport_of
from eitherway.apps.coach._weeks.units import duration
from eitherway.plugin import DateColumn, Problem, Table

APPS = "Strong, Hevy, FitNotes, StrongLifts, Strava or Garmin Connect"

# A figure past these is a typing mistake.
_MAX_REPS, _MAX_LOADED_REPS = 2000, 200
_MAX_KG, _MAX_ASSISTANCE_KG = 1000, 200
_MAX_KM, _MAX_HOURS = 1000, 24
_SLOWEST, _FASTEST = 0.1, 45  # Metres a second, in any sport.
_MAX_NAME_LENGTH = 200
_YEARS = range(1950, 3000)

# A spreadsheet may save a date as its count of days.
_SERIAL_DATE = re.compile(r"[2-7]\d{4}(?:[.,]\d+)?")
_SERIAL_ZERO = datetime(1899, 12, 30)

_ACTIVITY_NAMES = {"run": "Run", "ride": "Ride"}
_WARMUP = frozenset({"w", "warmup"})
_WORKING = frozenset({"", "normal", "f", "failure", "d", "drop", "dropset"})


class Skipped(TypedDict):
    line: int
    why: str


@dataclass
class Log:
    app: str
    hints: Hints = field(default_factory=Hints)
    archive: Archive | None = None
    """All else that a lifter's download holds, if the file is one."""
    sets: list[LoggedSet] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    units: Counter[str] = field(default_factory=Counter)
    """How many weights were written in each unit. With no weights, it has the user's unit."""
    assumed_unit: Unit | None = None
    """The user's unit, if the file's weights had none."""
    written_in: dict[LoggedSet, tuple[str, str]] = field(default_factory=dict)
    """Each set's units of weight and of distance in the file."""

    @property
    def size(self) -> int:
        return len(self.archive.sets if self.archive else self.sets)


class _Row(NamedTuple):
    line: int
    cells: list[str]
    ends_line: bool


def read_log(text: TextIO, hints: Hints) -> Log:
    """Read an export. A bad row is skipped, and a file that is no export raises `Problem`."""

    def lacking(cells: list[str]) -> Sequence[str]:
        names = translated(cells, hints.columns)
        return () if layout_of(names) else read_header(names).missing

    table, skipped = Table(text, lacking, lenient=True), list[Skipped]()
    if not table.header:
        raise Problem("The file is empty. Export the log again.")
    if missing := [name.capitalize() for name in lacking(table.header)]:
        names = [*filter(None, dict.fromkeys(table.header))]
        raise MissingHint(
            "columns",
            f"This is not an export of {APPS} in a known language: it lacks the "
            f"{'columns' if len(missing) > 1 else 'column'} {', '.join(missing)}.",
            "Say which column is which, as in --column Dato=date. Sets need date, exercise, weight "
            "and reps, and runs need date, exercise, distance and time.",
            names[:MAX_MEANINGS] if len(names) >= len(REQUIRED) else (),
        )
    # A file that reads as it stands is not bent by what the lifter said of another.
    is_known = layout_of(table.header) or not read_header(table.header).missing
    names = table.header if is_known else translated(table.header, hints.columns)
    if layout := layout_of(names):
        rows = list(_plain_rows(table, layout, skipped))
        rows = _with_activities_named(rows, hints, must_all_be=not is_known)
    else:
        rows = [_Row(row.line, row.cells, row.ends_line) for row in table]
    header = read_header(PLAIN_HEADER if layout else names)
    reader = _Reader(header, [row.cells for row in rows], table.delimiter, hints)
    reader.log.app = layout.app if layout else header.app
    for row in rows:
        try:
            if found := reader.set_in(row.cells, row.ends_line):
                reader.log.sets.append(found)
        except ValueError as error:
            skipped.append({"line": row.line, "why": str(error)})
        except _AmbiguousDate as date:
            cause = f"Line {row.line}: in {date}, the day or the month could come first."
            fix = "Give --date-order day-first or --date-order month-first."
            raise MissingHint("date_order", cause, fix) from None
    reader.log.skipped = sorted(skipped, key=lambda row: row["line"])
    if hints.unit and not reader.log.units:
        reader.log.units[hints.unit] = 1
    return reader.log


def _plain_rows(table: Table, layout: Layout, skipped: list[Skipped]) -> Iterator[_Row]:
    width = len(table.header)
    for row in table:
        try:
            if any(row.cells[width:]) or (len(row.cells) < width and not row.ends_line):
                raise ValueError(f"It has {len(row.cells)} cells under {width} columns.")
            for plain in layout.rows_in([*row.cells, *[""] * (width - len(row.cells))]):
                yield _Row(row.line, list(plain), ends_line=True)
        except ValueError as error:
            skipped.append({"line": row.line, "why": str(error)})


def _with_activities_named(rows: list[_Row], hints: Hints, *, must_all_be: bool) -> list[_Row]:
    """Rename the runs and rides that the lifter has pointed out, and drop what they would skip."""
    meanings = {name.casefold(): meaning for name, meaning in hints.activities.items()}
    kinds = {row.cells[1]: meanings.get(one_line(row.cells[1]).casefold()) for row in rows}
    unknown = [
        one_line(name)[:_MAX_NAME_LENGTH] for name, kind in kinds.items() if name and not kind
    ]
    if must_all_be and (unknown := unknown[:MAX_MEANINGS]):
        example = shlex.quote(f"{unknown[0]}=run")
        fix = f"Give each as run, ride, other or skip, as in --activity {example}."
        raise MissingHint(
            "activities", f"What are these activities? {', '.join(unknown)}.", fix, unknown
        )
    for row in rows:
        row.cells[1] = _ACTIVITY_NAMES.get(kind := kinds[row.cells[1]] or "", row.cells[1])
        if kind == "skip":
            row.cells.clear()
    return [row for row in rows if row.cells]


class _AmbiguousDate(Exception):
    """Its message is the cell."""


class _Reader:
    def __init__(self, header: Header, rows: list[list[str]], delimiter: str, hints: Hints) -> None:
        self.log = Log(header.app, hints)
        self._header, self._hints = header, hints
        widths, width = Counter(map(len, rows)), len(header.cells)
        self._usual_width = max(widths, key=lambda w: (widths[w], w == width), default=0)
        dates = DateColumn({self._cell(cells, "date") for cells in rows}, order=hints.date_order)
        figures: tuple[Field, ...] = ("weight", "reps", "distance", "rpe")
        amounts = Amounts({self._cell(c, f) for c in rows for f in figures}, delimiter)
        # A log repeats a few hundred spellings over and over.
        self._with_unit, self._plain = cache(amounts.with_unit), cache(amounts.plain)
        self._seconds, self._date = (
            cache(amounts.seconds),
            cache(lambda cell: self._own_time(_date(dates, cell))),
        )
        self._name, self._word = cache(one_line), cache(lambda cell: "".join(words(cell)))

    def set_in(self, cells: list[str], ends_line: bool) -> LoggedSet | None:
        """The row's set, or None for a row such as a rest timer. Raises `ValueError`."""
        width = len(self._header.cells)
        # A short row at the very end of the file may have lost digits of its last number.
        is_cut_off = not ends_line and len(cells) < min(self._usual_width, width)
        if is_cut_off or len(cells) <= self._header.columns["reps"][0].position:
            raise ValueError(f"It does not reach across the {width} columns. Is it cut off?")
        cells = self._with_whole_name(cells) if len(cells) > width else cells
        is_too_wide = len(cells) > max(self._usual_width, width) or any(cells[width:])
        if is_too_wide and not (self._header.ends_in_free_text and cells[width - 1]):
            raise ValueError(f"It has {len(cells)} cells under {width} columns.")
        return self._set(cells)

    def _own_time(self, at: datetime) -> datetime:
        """Any offset but UTC's is taken for the lifter's own, where they then were."""
        is_utc = at.utcoffset() == timedelta(0) if at.tzinfo else self.log.app == STRAVA
        if is_utc:
            return local_time(at.replace(tzinfo=UTC), self._hints.time_zone)
        return at.replace(tzinfo=None)

    def _with_whole_name(self, cells: list[str]) -> list[str]:
        """FitNotes leaves a comma in a name unquoted. That pushes words into the weight's place."""
        name, weight = (self._header.columns[f][0].position for f in ("exercise", "weight"))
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
                raise ValueError(f"{self._cell(cells, 'kind')[:40]!r} is not a kind of set.")
            return None  # A rest timer or a note, in whatever language.
        done = LoggedSet(
            at=self._date(self._cell(cells, "date")),
            exercise=self._name(self._cell(cells, "exercise")),
            reps=int(reps),
            warmup=kind in _WARMUP,
            rpe=self._plain(self._cell(cells, "rpe"), "RPE") or None,
            seconds=self._seconds(self._cell(cells, "time")),
            weight_kg=weight and round(weight * self._kg_in(weight_unit), 3),
            metres=distance and round(distance * self._metres_in(distance_unit), 1),
        )
        if _is_impossible(done) and self._cell(cells, "time").count(":") == 1:
            done = done._replace(seconds=done.seconds * 60)  # So 1:30 was hours and minutes.
        if mistake := f"{reps:g} is not a whole number of reps." if reps % 1 else mistake_in(done):
            raise ValueError(mistake)
        unit = self._hints.unit or "kg"
        self.log.written_in[done] = (
            weight_unit or unit,
            distance_unit or self._hints.distance_unit or DISTANCE_WITH[unit],
        )
        return done

    def _cell(self, cells: list[str], field: Field) -> str:
        for position, _ in self._header.columns.get(field, ()):
            if position < len(cells) and cells[position]:
                return cells[position]
        return ""

    def _measure(self, cells: list[str], field: Field, units: Field) -> tuple[float, str | None]:
        """An amount, with the unit from its cell, else its row, else its header."""
        for position, in_header in self._header.columns.get(field, ()):
            amount, in_cell = self._with_unit(
                cells[position] if position < len(cells) else "", field
            )
            if amount:
                in_row = self._word(self._cell(cells, units))
                return amount, in_cell or UNITS.get(in_row, in_row) or in_header
        return 0.0, None

    def _kg_in(self, unit: str | None) -> float:
        if not unit:
            unit = self.log.assumed_unit = self._users_unit("weights")
        if unit not in KG_IN:
            raise ValueError(f"{unit[:40]!r} is not a unit of weight. Use kg or lb.")
        self.log.units[unit] += 1
        return KG_IN[unit]

    def _metres_in(self, unit: str | None) -> float:
        unit = unit or self._hints.distance_unit or DISTANCE_WITH[self._users_unit("distances")]
        if unit not in METRES_IN:
            raise ValueError(f"{unit[:40]!r} is not a unit of distance. Use km, mi or m.")
        return METRES_IN[unit]

    def _users_unit(self, what: str) -> Unit:
        if not self._hints.unit:
            cause = f"The file does not say which unit its {what} are in."
            fix = "Give --unit kg (with km) or --unit lb (with miles). Nothing was stored."
            raise MissingHint("unit", cause, fix)
        return self._hints.unit


def _date(column: DateColumn, cell: str) -> datetime:
    """Raises `ValueError` or `_AmbiguousDate`."""
    if _SERIAL_DATE.fullmatch(cell):
        return _SERIAL_ZERO + timedelta(seconds=round(float(cell.replace(",", ".")) * 86400))
    readings = column.readings(cell)
    if not readings or readings[0].year not in _YEARS:
        raise ValueError(f"{cell[:40]!r} is not a date. Write it like 2026-01-31.")
    if len(readings) > 1:
        raise _AmbiguousDate(cell[:40])
    return readings[0].replace(microsecond=0)


def mistake_in(done: LoggedSet) -> str | None:
    if not 0 < len(done.exercise) <= _MAX_NAME_LENGTH:
        return f"It needs an exercise's name, of at most {_MAX_NAME_LENGTH} characters."
    if not (done.reps or done.metres or done.seconds):
        return "It has no reps, distance or time."
    if not 0 <= done.reps <= (_MAX_LOADED_REPS if done.weight_kg > 0 else _MAX_REPS):
        return f"{done.reps} reps is not believable."
    if not -_MAX_ASSISTANCE_KG <= done.weight_kg <= _MAX_KG:
        return f"{figure(done.weight_kg)} kg is not believable."
    if not 0 <= done.metres <= _MAX_KM * 1000:
        return f"{figure(done.metres / 1000)} km is not believable. Is it --distance-unit m?"
    if not 0 <= done.seconds <= _MAX_HOURS * 3600:
        return f"{figure(done.seconds / 3600, 1)} hours is not believable."
    if done.rpe and not 1 <= done.rpe <= 10:
        return f"An RPE runs from 1 to 10, not {done.rpe:g}."
    if _is_impossible(done):
        return f"{figure(done.metres / 1000, 3)} km in {duration(done.seconds)} is not believable."
    return None


def _is_impossible(done: LoggedSet) -> bool:
    speed = done.metres / done.seconds if done.metres and done.seconds else None
    is_too_slow = speed and speed < _SLOWEST and sport_of(done)
    return bool(is_too_fast(done) or is_too_slow or (speed and speed > _FASTEST))

"""From a file's bytes to its header and rows."""

import csv
import io
import json
import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from eitherway.apps.coach._logs.columns import Header, read_header
from eitherway.plugin import Problem

MAX_BYTES = 50 * 2**20

_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 30


class Row(NamedTuple):
    line: int
    cells: list[str] | None
    """None if its quotes do not match."""


class Table(NamedTuple):
    header: Header
    delimiter: str
    rows: list[Row]
    width: int
    """The header's, unless most rows are padded past it."""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Problem(f"The file is over the limit of {MAX_BYTES >> 20} MB. Split it by date.")


def read_table(data: bytes) -> Table:
    check_size(len(data))
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"SQLite format")):
        raise Problem("The file is a workbook, an archive or a backup. Export the log as CSV.")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeError:  # What Excel writes for "CSV" in the languages that Strong speaks.
        text = data.decode("cp1252", errors="replace")
    lines = io.StringIO(text.replace("\0", ""), newline=None).readlines()
    line, delimiter, header = _find_header(lines)
    rows = [
        row for row in _rows(lines, line, delimiter, len(header.cells)) if row.cells != header.cells
    ]
    widths = Counter(len(row.cells) for row in rows if row.cells)
    usual = max(widths, key=lambda width: (widths[width], width == len(header.cells)), default=0)
    if (
        rows
        and not text.endswith(("\n", "\r"))
        and len(rows[-1].cells or ()) < min(usual, len(header.cells))
    ):
        rows[-1] = Row(rows[-1].line, [])  # Its last number may have lost digits.
    return Table(header, delimiter, rows, max(usual, len(header.cells)))


def _find_header(lines: list[str]) -> tuple[int, str, Header]:
    candidates = [
        (row.line, delimiter, read_header(row.cells))
        for delimiter in _DELIMITERS
        for row in _rows(lines[:_MOST_LINES_ABOVE_HEADER], 0, delimiter)
        if row.cells
    ]
    if not any(line.strip() for line in lines):
        raise Problem("The file is empty. Export the log again.")
    best = min(
        candidates, key=lambda c: (len(c[2].missing), c[0]), default=(0, "", read_header([]))
    )
    if missing := best[2].missing:
        raise Problem(
            "This is no export of Strong, Hevy or FitNotes: it lacks the "
            f"column{'s' * (len(missing) > 1)} {', '.join(map(str.capitalize, missing))}. Export "
            "the workouts as CSV, or name the columns Date, Exercise, Weight and Reps."
        )
    return best


def _rows(lines: list[str], after: int, delimiter: str, width: float = math.inf) -> Iterator[Row]:
    """A row with a stray quote is read as its line alone, so that it swallows no other."""
    while after < len(lines):
        rest = map(lines.__getitem__, range(after, len(lines)))
        reader, start = (
            csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True),
            after,
        )
        try:
            for cells in reader:
                inside = lines[after + 1 : start + reader.line_num]
                if any(_is_a_row(line, delimiter, width) for line in inside):
                    raise csv.Error
                if any(cells := [cell.strip() for cell in cells]):
                    yield Row(after + 1, cells)
                after = start + reader.line_num
        except csv.Error:
            yield Row(after + 1, _leniently(lines[after], delimiter))
            after += 1


def _is_a_row(line: str, delimiter: str, width: float) -> bool:
    """As opposed to the rest of a note that spans lines."""
    return line.count(delimiter) >= width - 1 and any(map(str.isdigit, line[:40]))


def _leniently(line: str, delimiter: str) -> list[str] | None:
    """Some exports do not double the quote in a name such as `Box Jump 24"`."""
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]
    except csv.Error:
        return None

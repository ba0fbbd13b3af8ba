"""Finds a CSV file's delimiter and header, and streams its rows."""

import csv
import math
from collections import deque
from collections.abc import Callable, Iterator, Sized
from itertools import islice
from typing import NamedTuple, TextIO

_DELIMITERS = ",;\t|"
# A spreadsheet quotes only its own delimiter, and one column does not show which that is.
_NO_DELIMITER = "\x1f"
MAX_LINES_ABOVE_HEADER = 50
# Also bounds the memory that a quote which is never closed can take.
_MAX_CELL_CHARACTERS = 16 * 2**20


class Row(NamedTuple):
    line: int
    cells: list[str]
    bad_quotes: bool
    """Its quotes do not match, so its cells are a guess from its first line alone."""
    ends_line: bool
    """False for a last row with no line break after it, as in a file that was cut off."""


class Table:
    """A CSV file with commas, semicolons, tabs or bars, and perhaps titles above its header.

    Iterating gives the rows below the header, less blank rows and repeats of the header. Each has
    `line`, `cells`, `bad_quotes` and `ends_line`. Every pass reads the file again, so finish one
    pass before you start the next.

    Args:
        text: From `open_text`.
        missing: Given a row's cells, returns the columns that it lacks to be the header. The first
            row that lacks none is `header`, or else the nearest, so check it.
        lenient: For exports that do not escape quotes. Cells are stripped, and a quoted cell may
            not run over a line that looks like a row of figures.
    """

    def __init__(
        self, text: TextIO, missing: Callable[[list[str]], Sized], *, lenient: bool = False
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
        self._text, self._lenient = text, lenient
        top = list(islice(self._lines(), MAX_LINES_ABOVE_HEADER))

        def rank(candidate: tuple[str, Row]) -> tuple[int, int, int]:
            row = candidate[1]
            lacks = len(missing(row.cells))
            return lacks, 0 if lacks else row.line, -len(row.cells)

        candidates = [(d, row) for d in _DELIMITERS for row in self._rows(iter(top), d, lenient)]
        delimiter, header = min(candidates, key=rank, default=(",", Row(0, [], False, True)))
        self.header: list[str] = header.cells
        self.delimiter: str = delimiter if len(header.cells) > 1 else _NO_DELIMITER
        self._header_line = header.line

    def __iter__(self) -> Iterator[Row]:
        names = [cell for cell in self.header if cell.strip()]
        spaced = len(names) > 1 and all(cell.startswith(" ") for cell in names[1:])  # `a, b, c`
        lines = islice(self._lines(), max(0, self._header_line - 1), None)
        width = len(self.header) if self._lenient else math.inf
        rows = self._rows(lines, self.delimiter, spaced or self._lenient, self._header_line, width)
        next(rows, None)
        # Files that were joined repeat their header. In a single column that could be a value.
        return (row for row in rows if len(names) == 1 or row.cells != self.header)

    def _lines(self) -> Iterator[str]:
        self._text.seek(0)
        yield self._text.readline().lstrip("\ufeff")
        for line in self._text:
            yield line.replace("\0", "") if self._lenient else line

    def _rows(
        self,
        lines: Iterator[str],
        delimiter: str,
        spaced: bool,
        number: int = 1,
        width: float = math.inf,
    ) -> Iterator[Row]:
        taken: list[str] = []
        put_back: deque[str] = deque()

        def feed() -> Iterator[str]:
            while line := put_back.popleft() if put_back else next(lines, ""):
                taken.append(line)
                yield line

        def looks_like_a_row(line: str) -> bool:
            return line.count(delimiter) >= width - 1 and any(map(str.isdigit, line[:40]))

        while True:
            try:
                for cells in csv.reader(
                    feed(), delimiter=delimiter, strict=True, skipinitialspace=spaced
                ):
                    if any(map(looks_like_a_row, taken[1:])):
                        raise csv.Error
                    if any(map(str.strip, cells)):
                        yield self._row(number, cells, taken[-1], bad_quotes=False)
                    number += len(taken)
                    taken.clear()
                return
            except csv.Error:
                # An open quote must not swallow the rows below it, so they are read again.
                first = taken[0][:_MAX_CELL_CHARACTERS]
                put_back.extendleft(reversed(taken[1:]))
                taken.clear()
                cells = next(csv.reader([first], delimiter=delimiter))
                yield self._row(number, cells, first, bad_quotes=True)
                number += 1

    def _row(self, number: int, cells: list[str], last_line: str, *, bad_quotes: bool) -> Row:
        cells = [cell.strip() for cell in cells] if self._lenient else cells
        return Row(number, cells, bad_quotes, last_line.endswith("\n"))

"""Reads an Excel workbook's sheet as a table of text, and writes a sheet for people to fill in."""

import contextlib
import pickle
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from eitherway._base.private import owner_only
from eitherway._base.problem import Problem
from eitherway._base.wording import Warn
from eitherway._files.numbers import NumberCell
from eitherway._files.table import MAX_LINES_ABOVE_HEADER, Row

SUFFIX = ".xlsx"

_MAX_UNPACKED_BYTES = 2**30
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MIN_WIDTH, _MAX_WIDTH = 14, 60
_TEXT_FORMAT = "@"

Missing = Callable[[list[str]], Sized]


def is_workbook(file: Path) -> bool:
    """Go by the content, since people rename files. A pipe is not read."""
    if not file.is_file():
        return False
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        return "xl/workbook.xml" in archive.namelist()
    return False


class Sheet:
    """Like a `Table`, with the sheet's row numbers as lines."""

    delimiter = ""

    def __init__(self, header: list[str], rows: Iterable[Row], spool: IO[bytes]) -> None:
        self.header, self._spool = header, spool
        for row in rows:  # Parsing a workbook is slow, and callers make several passes.
            pickle.dump(row, spool)

    def __iter__(self) -> Iterator[Row]:
        self._spool.seek(0)
        with contextlib.suppress(EOFError):
            while True:
                yield pickle.load(self._spool)


@contextlib.contextmanager
def open_sheet(file: Path, missing: Missing, warn: Warn) -> Iterator[Sheet]:
    """Open the first visible sheet that has the header, or else the nearest, as `Table` would."""
    with TemporaryFile() as spool:
        with _opened(file) as book:
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            headers = [(sheet, row) for sheet in shown if (row := _header(sheet, missing))]
            if not headers:
                raise Problem(f"{file} is empty.")
            chosen, header = min(headers, key=lambda found: len(missing(found[1].cells)))
            if sum(not missing(row.cells) for _, row in headers) > 1:
                warn(f"Note: several sheets of {file} fit. Only {chosen.title!r} is read.")
            rows = (row for row in _rows(chosen) if row.line > header.line)
            if len(header.cells) > 1:  # Pasted tables repeat their header.
                rows = (row for row in rows if row.cells != header.cells)
            sheet = Sheet(header.cells, rows, spool)
        yield sheet


@contextlib.contextmanager
def _opened(file: Path) -> Iterator[Any]:
    import openpyxl

    with file.open("rb") as data, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles and features that we do not read.
        if sum(part.file_size for part in zipfile.ZipFile(data).infolist()) > _MAX_UNPACKED_BYTES:
            raise Problem(f"{file} unpacks to over {_MAX_UNPACKED_BYTES >> 20} MB. Split it.")
        try:
            book = openpyxl.load_workbook(data, read_only=True, data_only=True)
            with contextlib.closing(book):
                yield book
        except Problem:
            raise
        except Exception as error:  # A damaged file can fail anywhere in the ZIP and XML parsers.
            raise Problem(
                f"{file} cannot be read as a workbook ({error}). Save it again, or export it as "
                "CSV."
            ) from None


def _header(sheet: Any, missing: Missing) -> Row | None:
    top = islice(_rows(sheet), MAX_LINES_ABOVE_HEADER)
    return min(top, key=lambda row: len(missing(row.cells)), default=None)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs store a wrong size, which would cut the sheet short.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(map(str.strip, cells := [*map(_as_text, values)])):
            yield Row(number, cells, bad_quotes=False, ends_line=True)


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return NumberCell(str(value).removesuffix(".0"))
        case datetime() | date() | time():  # A workbook stores a date as its midnight.
            return value.isoformat().removesuffix("T00:00:00")
    return str(value).replace("_x000D_", "")  # Excel's escape for the \r of a \r\n.


def write_form(file: Path, rows: Sequence[Sequence[str]], choices: Sequence[str]) -> None:
    """Write a header and its rows as text. The last column gets a drop-down list of `choices`."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Review", "A2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    for column, texts in enumerate(zip(*rows, strict=True), 1):
        for row, text in enumerate(texts, 1):
            _put(sheet.cell(row, column), text).alignment = wrapped
        sheet.cell(1, column).font = Font(bold=True)
        longest = max(map(len, [*texts, *(choices if column == len(rows[0]) else ())]))
        width = min(max(longest + 2, _MIN_WIDTH), _MAX_WIDTH)
        sheet.column_dimensions[get_column_letter(column)].width = width
    if choices and len(rows) > 1:
        # On a sheet of their own, since a list inside the rule may have only 255 characters.
        listed = book.create_sheet("Answers")
        for row, choice in enumerate(choices, 1):
            _put(listed.cell(row, 1), choice)
        listed.column_dimensions["A"].width = _MAX_WIDTH
        rule = DataValidation("list", f"Answers!$A$1:$A${len(choices)}", allow_blank=True)
        last = get_column_letter(len(rows[0]))
        rule.add(f"{last}2:{last}{len(rows)}")
        sheet.add_data_validation(rule)
    with open(file, "wb", opener=owner_only) as target:
        book.save(target)


def _put(cell: Any, text: str) -> Any:
    cell.number_format = _TEXT_FORMAT  # What a person types here stays text too.
    if text:
        cell.value = _NOT_IN_XML.sub("\ufffd", text)
        cell.data_type = "s"  # Or text that starts with = would be a formula.
    return cell

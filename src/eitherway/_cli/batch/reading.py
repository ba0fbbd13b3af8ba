"""Reads a CSV or JSON Lines file into rows, each with its line number."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eitherway._base.problem import Problem
from eitherway._cli.batch.target import Argument
from eitherway._cli.terminal import brief, print_error

MAX_FILE_BYTES = 256 * 2**20

_DELIMITERS = ",;\t|"
# A spreadsheet quotes only its own delimiter, and one column does not show which that is.
_NO_DELIMITER = "\x1f"
_MAX_LINES_ABOVE_HEADER = 50
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    values: dict[str, Any]
    """By argument name."""


@dataclass(frozen=True, slots=True)
class BadRow:
    line: int
    why: str


@dataclass(frozen=True)
class Sheet:
    rows: list[Row | BadRow]
    delimiter: str | None
    """None for JSON Lines, whose values have types already."""


def read(file: Path, arguments: Sequence[Argument], encoding: str | None) -> Sheet:
    lines = lines_of(file, encoding)
    first = next(line.strip() for line in lines if line.strip())
    if file.suffix.lower() in (".jsonl", ".ndjson", ".json") or first.startswith("{"):
        return Sheet([_by_argument(row, arguments) for row in json_objects(file, lines)], None)
    csv.field_size_limit(MAX_FILE_BYTES)
    delimiter, header_end, header = _find_header(file, lines, arguments)
    columns = _columns(file, header, arguments)
    return Sheet(list(_csv_rows(lines, header_end, delimiter, header, columns)), delimiter)


def lines_of(file: Path, encoding: str | None) -> list[str]:
    # Not `splitlines`, which also breaks at characters that a message may hold.
    lines = io.StringIO(_text(file, encoding), newline=None).readlines()
    if not any(map(str.strip, lines)):
        raise Problem(f"{file} is empty.")
    return lines


def _text(file: Path, encoding: str | None) -> str:
    with file.open("rb") as opened:
        too_big = file.stat().st_size > MAX_FILE_BYTES
        data = b"" if too_big else opened.read(MAX_FILE_BYTES + 1)
    if too_big or len(data) > MAX_FILE_BYTES:
        raise Problem(f"{file} is over the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
    if data.startswith(_WORKBOOKS):
        raise Problem(f"{file} is a workbook or an archive. Save the sheet as CSV.")
    try:
        return data.decode(encoding or json.detect_encoding(data)).lstrip("\ufeff")
    except LookupError:
        raise Problem(f"{encoding!r} is not an encoding. Try utf-8, cp1252 or cp1251.") from None
    except UnicodeError as error:
        if encoding:
            raise Problem(
                f"{file} is not in {encoding}: {error}. Try another --encoding."
            ) from None
    print_error(
        f"Note: {file} is not UTF-8, so it is read as Windows-1252. --encoding changes that."
    )
    return data.decode("utf-8-sig", errors="eitherway.windows-1252")


def _stray_bytes(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


codecs.register_error("eitherway.windows-1252", _stray_bytes)


def _key(name: str) -> str:
    """`Ticket Text` is the column of `ticket_text`."""
    return re.sub(r"[\W_]+", "", name).casefold()


def json_objects(file: Path, lines: list[str]) -> Iterator[Row | BadRow]:
    if re.match(r"\[\s*(\{|$)", next(filter(None, map(str.strip, lines)))):
        raise Problem(f"{file} is a JSON array. Write one object a line: jq -c '.[]' does that.")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            data = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield BadRow(number, f"It is not JSON: {getattr(error, 'msg', error)}.")
            continue
        is_object = isinstance(data, dict)
        yield Row(number, data) if is_object else BadRow(number, "It is not a JSON object.")


def _by_argument(row: Row | BadRow, arguments: Sequence[Argument]) -> Row | BadRow:
    if isinstance(row, BadRow):
        return row
    data, loosely = row.values, {_key(key): key for key in row.values}
    keys = {a.name: a.name if a.name in data else loosely.get(_key(a.name)) for a in arguments}
    return Row(row.line, {name: data[key] for name, key in keys.items() if key is not None})


def _find_header(
    file: Path, lines: list[str], arguments: Sequence[Argument]
) -> tuple[str, int, list[str]]:
    """The delimiter, last line and cells of the first row that names the arguments."""
    required = {_key(a.name) for a in arguments if a.required}
    known = {_key(a.name) for a in arguments}
    rows = [
        (delimiter, end, cells)
        for delimiter in _DELIMITERS
        for _, end, cells in _records(lines[:_MAX_LINES_ABOVE_HEADER], 0, delimiter)
        if isinstance(cells, list)
    ]
    headers = [
        (delimiter, end, cells)
        for delimiter, end, cells in rows
        if required <= (keys := set(map(_key, cells))) and (keys & known or not known)
    ]
    if not headers:
        wanted = [a.name for a in arguments if a.required] or [a.name for a in arguments]
        *_, seen = max(rows, key=lambda row: (len(row[2]), -row[1]), default=([],))
        raise Problem(
            f"{file} needs a header row with the column{'s' * (len(wanted) > 1)} "
            f"{', '.join(wanted)}, to match the decision's arguments. It has: "
            f"{brief(', '.join(seen))}."
        )
    delimiter, end, cells = min(headers, key=lambda header: (header[1], -len(header[2])))
    return delimiter if len(cells) > 1 else _NO_DELIMITER, end, cells


def _columns(file: Path, header: list[str], arguments: Sequence[Argument]) -> dict[str, int]:
    columns = {}
    for argument in arguments:
        exact = [i for i, cell in enumerate(header) if cell == argument.name]
        found = exact or [i for i, cell in enumerate(header) if _key(cell) == _key(argument.name)]
        if len(found) > 1:
            raise Problem(f"{file} has {len(found)} columns named {argument.name}. Keep one.")
        if found:
            columns[argument.name] = found[0]
    return columns


def _csv_rows(
    lines: list[str], start: int, delimiter: str, header: list[str], columns: dict[str, int]
) -> Iterator[Row | BadRow]:
    width = len(_trimmed(header))
    spaced = width > 1 and all(cell.startswith(" ") for cell in header[1:width])  # `a, b, c`
    for line, _, cells in _records(lines, start, delimiter, spaced=spaced):
        if isinstance(cells, csv.Error):
            yield BadRow(line, 'Its quotes do not match. Close the cell, and write " inside as "".')
        elif len(_trimmed(cells)) > len(header):
            yield BadRow(
                line,
                f"It has {len(cells)} cells under {width} columns. Put quotes around a cell that "
                f"holds {delimiter!r}.",
            )
        elif width == 1 or cells != header:  # Files that were joined repeat their header.
            yield Row(line, {name: cells[i] for name, i in columns.items() if i < len(cells)})


def _records(
    lines: list[str], start: int, delimiter: str, *, spaced: bool = False
) -> Iterator[tuple[int, int, list[str] | csv.Error]]:
    """Each non-empty record after line `start`, with its first and last line."""
    while start < len(lines):
        remaining = (lines[i] for i in range(start, len(lines)))
        reader = csv.reader(remaining, delimiter=delimiter, strict=True, skipinitialspace=spaced)
        first = start + 1
        try:
            for cells in reader:
                if _trimmed(cells):
                    yield first, start + reader.line_num, cells
                first = start + reader.line_num + 1
            return
        except csv.Error as error:  # An open quote must not swallow the rows below it.
            yield first, first, error
            start = first


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells that spreadsheets pad a row with."""
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)]

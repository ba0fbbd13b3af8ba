"""Streams the rows of a CSV or JSON Lines file, each with its line number."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

from eitherway._base.problem import Problem
from eitherway._cli.terminal import brief
from eitherway._core.arguments import Argument
from eitherway._files.table import Table

MAX_FILE_BYTES = 256 * 2**20


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    values: dict[str, Any]


@dataclass(frozen=True, slots=True)
class BadRow:
    line: int
    why: str


class InputFile:
    """A file's rows, with their values by argument name. Every pass reads the file again."""

    def __init__(self, file: Path, text: TextIO, arguments: Sequence[Argument]) -> None:
        self._file, self._text, self._arguments = file, text, arguments
        is_json = _first_line(file, text).startswith("{")
        is_json |= file.suffix.lower() in (".jsonl", ".ndjson", ".json")
        self.table = None if is_json else Table(text, self._missing)
        self._columns = self._find_columns(self.table.header) if self.table else {}

    def __iter__(self) -> Iterator[Row | BadRow]:
        if self.table:
            return self._csv_rows(self.table)
        return map(self._by_argument, json_objects(self._file, self._text))

    def _missing(self, header: list[str]) -> list[str]:
        """A header needs every required argument, or any argument if none is required."""
        keys = set(map(_key, header))
        absent = [a for a in self._arguments if _key(a.name) not in keys]
        if required := [a.name for a in absent if a.required]:
            return required
        return [a.name for a in absent] if len(absent) == len(self._arguments) else []

    def _find_columns(self, header: list[str]) -> dict[str, int]:
        if missing := self._missing(header):
            raise Problem(
                f"{self._file} needs a header row with the "
                f"{'columns' if len(missing) > 1 else 'column'} {', '.join(missing)}, to match the "
                f"decision's arguments. It has: {brief(', '.join(header))}."
            )
        columns = {}
        for name in (argument.name for argument in self._arguments):
            exact = [i for i, cell in enumerate(header) if cell == name]
            found = exact or [i for i, cell in enumerate(header) if _key(cell) == _key(name)]
            if len(found) > 1:
                raise Problem(f"{self._file} has {len(found)} columns named {name}. Keep one.")
            if found:
                columns[name] = found[0]
        return columns

    def _csv_rows(self, table: Table) -> Iterator[Row | BadRow]:
        width = len(table.header)
        for line, cells, bad_quotes, _ in table:
            if bad_quotes:
                why = 'Its quotes do not match. Close the cell, and write " inside it as "".'
                yield BadRow(line, why)
            elif any(map(str.strip, cells[width:])):  # Spreadsheets pad rows with empty cells.
                why = f"It has {len(cells)} cells under {width} columns."
                yield BadRow(
                    line, f"{why} Put quotes around a cell that holds {table.delimiter!r}."
                )
            else:
                yield Row(line, {n: cells[i] for n, i in self._columns.items() if i < len(cells)})

    def _by_argument(self, row: Row | BadRow) -> Row | BadRow:
        if isinstance(row, BadRow):
            return row
        keys, values = {_key(key): key for key in row.values}, {}
        for name in (argument.name for argument in self._arguments):
            if (key := name if name in row.values else keys.get(_key(name))) is not None:
                values[name] = row.values[key]
        return Row(row.line, values)


def json_objects(file: Path, text: TextIO) -> Iterator[Row | BadRow]:
    if re.match(r"\[\s*(\{|$)", _first_line(file, text)):
        raise Problem(f"{file} is a JSON array. Write one object a line: jq -c '.[]' does that.")
    text.seek(0)
    for number, line in enumerate(text, 1):
        if not (line := line.lstrip("\ufeff")).strip():
            continue
        try:
            data = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield BadRow(number, f"It is not JSON: {getattr(error, 'msg', error)}.")
            continue
        is_object = isinstance(data, dict)
        yield Row(number, data) if is_object else BadRow(number, "It is not a JSON object.")


def _first_line(file: Path, text: TextIO) -> str:
    text.seek(0)
    for line in text:
        if line := line.lstrip("\ufeff").strip():
            return line
    raise Problem(f"{file} is empty.")


@lru_cache(1024)
def _key(name: str) -> str:
    """`Ticket Text` is the column of `ticket_text`."""
    return re.sub(r"[\W_]+", "", name).casefold()

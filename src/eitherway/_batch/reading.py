"""Streams the rows of a CSV, Excel, JSON Lines or Parquet file, each with its line number."""

import contextlib
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, TextIO

from eitherway._base.problem import Problem
from eitherway._base.wording import Warn, as_text, brief
from eitherway._batch import chats, parquet
from eitherway._files import workbook
from eitherway._files.table import Table
from eitherway._files.text import open_text

MAX_FILE_BYTES = 256 * 2**20
_CHATS_COMPARED = 2000


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    values: dict[str, Any]
    tags: dict[str, Any] = field(default_factory=dict)
    """The row's own tags, if it is a record from `export` or a result of `run`."""
    arguments: dict[str, Any] | None = None
    """In a file of past answers, the call's arguments, if its format sets them apart."""


@dataclass(frozen=True, slots=True)
class BadRow:
    line: int
    why: str


class Column(NamedTuple):
    name: str
    required: bool = True
    is_argument: bool = False


class Source(NamedTuple):
    """A file, what the user said of how it is written, and where notes about it go."""

    file: Path
    warn: Warn
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    is_past: bool = False
    """Whether it has past answers. It may then be a chat log, and its rows keep every column."""
    where: Mapping[str, str] | None = None
    """Of past answers, only the rows with these values are wanted."""
    max_bytes: int | None = MAX_FILE_BYTES

    def open(self) -> contextlib.AbstractContextManager[TextIO]:
        return open_text(
            self.file, encoding=self.encoding, max_bytes=self.max_bytes, warn=self.warn
        )

    def wants(self, values: Mapping[str, Any]) -> bool:
        wanted = (self.where or {}).items()
        return all(as_text(values.get(name)).strip() == value for name, value in wanted)

    def note_left_out(self, decisions: set[str]) -> None:
        if others := brief(", ".join(sorted(decisions))):
            self.warn(f"Note: {self.file} also has records of {others}. They are left out.")


Rows = Iterable[Row | BadRow]
"""Every pass over them reads the file again."""


@contextlib.contextmanager
def open_rows(
    source: Source, columns: Sequence[Column], records_of: str | None = None
) -> Iterator[Rows]:
    """Open a file of rows. Columns match by name, whatever their case and spacing.

    Args:
        records_of: A decision's name. In a file from `export`, its records' inputs are the rows.
    """
    if parquet.is_parquet(file := source.file):
        yield ParquetRows(source, columns)
        return
    missing = partial(_missing, columns=columns)
    if workbook.is_workbook(file):
        with workbook.open_sheet(file, missing, source.warn) as sheet:
            yield CsvRows(source, sheet, columns)
        return
    with source.open() as text:
        is_json = _first_line(file, text).startswith("{")
        if is_json or file.suffix.lower() in (".jsonl", ".ndjson", ".json"):
            is_chat = source.is_past and _is_chat_log(file, text)
            yield (
                ChatRows(source, text, columns)
                if is_chat
                else JsonRows(source, text, columns, records_of)
            )
        else:
            yield CsvRows(source, Table(text, missing), columns)


class ParquetRows:
    """A row's `line` is its number, from 1."""

    def __init__(self, source: Source, columns: Sequence[Column]) -> None:
        self._file, schema = source.file, parquet.schema_of(source.file)
        found = _find_columns(source, schema.names, columns)
        self._names = {name: schema.names[index] for name, index in found.items()}
        self._optional = {column.name for column in columns if not column.required}
        self._has_tags = _is_results(schema.names) and "tags" in schema.names
        self.types = {name: schema.types[index] for name, index in found.items()}

    def __iter__(self) -> Iterator[Row]:
        wanted = [*self._names.values(), *(["tags"] if self._has_tags else [])]
        for number, row in enumerate(parquet.rows_of(self._file, wanted), 1):
            values = {name: row[theirs] for name, theirs in self._names.items()}
            # Like an empty cell, a null takes the argument's default.
            yield Row(
                number,
                {n: v for n, v in values.items() if v is not None or n not in self._optional},
                _tags_in_cell(row["tags"]) if self._has_tags else {},
            )


class JsonRows:
    def __init__(
        self, source: Source, text: TextIO, columns: Sequence[Column], records_of: str | None
    ) -> None:
        self._file, self._text, self._columns = source.file, text, columns
        self._unwraps, self._left_out = records_of is not None, set[str]()
        self._is_past = source.is_past
        rows = (row for row in json_objects(source.file, text) if isinstance(row, Row))
        if (first := next(rows, None)) and records_of and _is_record(first.values):
            # With none of this decision's records, the user means to try it on another's inputs.
            names = {str(row.values.get("decision")) for row in chain([first], rows)}
            if records_of in names:
                self._left_out = names - {records_of}
            source.note_left_out(self._left_out)

    def __iter__(self) -> Iterator[Row | BadRow]:
        for row in json_objects(self._file, self._text):
            if isinstance(row, BadRow):
                yield row
            elif not (self._unwraps and _is_record(row.values)):
                fields = _tags(row.values) | row.values if _is_record(row.values) else row.values
                values = _picked(fields, self._columns)
                if self._is_past:
                    arguments = fields["input"] if _is_record(row.values) else None
                    yield Row(row.line, fields | values, arguments=arguments)
                else:
                    yield Row(row.line, values)
            elif str(row.values.get("decision")) in self._left_out:
                continue
            elif isinstance(row.values["input"], dict):
                yield Row(row.line, self._of_record(row.values), _tags(row.values))
            else:  # Its tags may be withheld too, and without them no pause would hold.
                yield BadRow(row.line, "Its input was not logged, or redact= removed it.")

    def _of_record(self, record: dict[str, Any]) -> dict[str, Any]:
        """Return the record's input. A required column may also be a record's field or tag."""
        required = [column for column in self._columns if column.required]
        inputs = _picked(record["input"], self._columns)
        return _picked(_tags(record), required) | _picked(record, required) | inputs


class ChatRows:
    def __init__(self, source: Source, text: TextIO, columns: Sequence[Column]) -> None:
        self._source, self._text, self._columns = source, text, columns
        wanted = (c for _, c in self._chats() if not isinstance(c, str) and source.wants(c.fields))
        self._template = chats.Template.of(islice(wanted, _CHATS_COMPARED))

    def __iter__(self) -> Iterator[Row | BadRow]:
        of_arguments = [column for column in self._columns if column.is_argument]
        others = [column for column in self._columns if not column.is_argument]
        for line, chat in self._chats():
            if isinstance(chat, str):
                yield BadRow(line, chat)
                continue
            arguments, fields = self._template.removed_from(chat)
            values = _picked(arguments, of_arguments)
            # The user's message is the first argument that has no other value, whatever its name.
            lacking = [c.name for c in of_arguments if c.required and c.name not in values]
            if lacking and chats.TEXT in arguments and chats.TEXT not in values:
                values[lacking[0]] = arguments[chats.TEXT]
            kept = {k: v for k, v in fields.items() if k not in {c.name for c in of_arguments}}
            yield Row(line, kept | _picked(fields, others) | values, arguments=arguments)

    def _chats(self) -> Iterator[tuple[int, chats.Chat | str]]:
        """Yield each line's number, with its chat or with what is wrong with it."""
        for row in json_objects(self._source.file, self._text):
            if isinstance(row, BadRow):
                yield row.line, row.why
            elif not chats.is_chat(row.values):
                yield row.line, "It has no messages, as the first line has."
            else:
                try:
                    if chat := chats.read(row.values):
                        yield row.line, chat
                except Problem as problem:
                    yield row.line, str(problem)


class CsvRows:
    """Rows whose values are all text, from a CSV file or a workbook."""

    def __init__(
        self, source: Source, table: Table | workbook.Sheet, columns: Sequence[Column]
    ) -> None:
        self.table = table
        self._columns = _find_columns(source, self.table.header, columns)

    def __iter__(self) -> Iterator[Row | BadRow]:
        table, width = self.table, len(self.table.header)
        has_tags = _is_results(table.header)
        for line, cells, bad_quotes, _ in table:
            if bad_quotes:
                why = 'Its quotes do not match. Close the cell, and write " inside it as "".'
                yield BadRow(line, why)
            # Spreadsheets pad rows with empty cells. In a workbook, no cell can have been split.
            elif table.delimiter and any(map(str.strip, cells[width:])):
                why = f"It has {len(cells)} cells under {width} columns."
                yield BadRow(
                    line, f"{why} Put quotes around a cell that holds {table.delimiter!r}."
                )
            else:
                if not table.delimiter:  # A workbook leaves out a row's last empty cells.
                    cells += [""] * (width - len(cells))
                values = {n: cells[i] for n, i in self._columns.items() if i < len(cells)}
                tags = has_tags and dict(zip(table.header, cells, strict=False)).get("tags")
                yield Row(line, values, _tags_in_cell(tags) if tags else {})


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))  # As pandas has it.


def _is_chat_log(file: Path, text: TextIO) -> bool:
    first = next((row for row in json_objects(file, text) if isinstance(row, Row)), None)
    return first is not None and chats.is_chat(first.values)


def _is_record(data: dict[str, Any]) -> bool:
    """Whether a JSON object is a record from `export` or a result of `run`."""
    has_input = isinstance(data.get("input"), dict) or {"input", "decision"} <= data.keys()
    return has_input and "rule_value" in data and "id" in data


def _tags(record: dict[str, Any]) -> dict[str, Any]:
    return record["tags"] if isinstance(record.get("tags"), dict) else {}


def _is_results(header: list[str]) -> bool:
    return {"rule_value", "id"} <= set(header)


def _tags_in_cell(cell: Any) -> dict[str, Any]:
    with contextlib.suppress(TypeError, ValueError, RecursionError):
        if isinstance(tags := json.loads(cell), dict):
            return tags
    return {}


def _picked(data: dict[str, Any], columns: Sequence[Column]) -> dict[str, Any]:
    keys, values = {key_of(key): key for key in data}, {}
    for name, *_ in columns:
        if (key := name if name in data else keys.get(key_of(name))) is not None:
            values[name] = data[key]
    return values


def _name_in(header: list[str], column: Column) -> str:
    # In the results of `run`, `model` is the outcome's, and an argument so named is `input_model`.
    renamed = f"input_{column.name}"
    return (
        renamed if column.is_argument and _is_results(header) and renamed in header else column.name
    )


def _missing(header: list[str], columns: Sequence[Column]) -> list[str]:
    """List what a header lacks. It needs every required column, or any one if none is required."""
    keys = set(map(key_of, header))
    absent = [column for column in columns if key_of(_name_in(header, column)) not in keys]
    if required := [column.name for column in absent if column.required]:
        return required
    return [column.name for column in absent] if len(absent) == len(columns) else []


def _find_columns(source: Source, header: list[str], columns: Sequence[Column]) -> dict[str, int]:
    file = source.file
    if missing := _missing(header, columns):
        raise Problem(
            f"{file} needs a header row with the {'columns' if len(missing) > 1 else 'column'} "
            f"{', '.join(missing)}. It has: {brief(', '.join(header))}."
        )
    indexes = {}
    for column in columns:
        name = _name_in(header, column)
        exact = [i for i, cell in enumerate(header) if cell == name]
        found = exact or [i for i, cell in enumerate(header) if key_of(cell) == key_of(name)]
        if len(found) > 1:
            raise Problem(f"{file} has {len(found)} columns named {name}. Keep one.")
        if found:
            indexes[column.name] = found[0]
    others = {name.strip(): i for i, name in enumerate(header) if i not in indexes.values()}
    return others | indexes if source.is_past else indexes


def json_objects(file: Path, text: TextIO) -> Iterator[Row | BadRow]:
    if re.match(r"\[\s*(\{|$)", _first_line(file, text)):
        raise Problem(f"{file} is a JSON array. Write one object a line: jq -c '.[]' does that.")
    text.seek(0)
    for number, line in enumerate(text, 1):
        # Files that were joined with `cat` have a byte order mark at each join.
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
def key_of(name: str) -> str:
    """Normalise a column's name, so that `Ticket Text` matches `ticket_text`."""
    return re.sub(r"[\W_]+", "", name).casefold()

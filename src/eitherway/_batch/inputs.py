"""Reads a file's rows as the arguments and tags of a decision's calls."""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

from pydantic import PydanticUserError, ValidationError

from eitherway._base.jsonable import snapshot
from eitherway._base.problem import Problem
from eitherway._base.wording import as_text, counted
from eitherway._batch.reading import Column, CsvRows, Row, Rows, Source, open_rows
from eitherway._core.decision import BaseDecision, arguments_of, definition_of
from eitherway._core.define.arguments import Argument, Arguments
from eitherway._files.dates import DateColumn
from eitherway._files.numbers import NumberColumn
from eitherway._store import quotes

Binder = Callable[[dict[str, Any]], tuple[list[Any], dict[str, Any]]]

_TEXT = {"string", "any"}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[T ]\d\d:\d\d(?!.*[AP]M))", re.IGNORECASE)


@dataclass
class Inputs:
    source: Source
    rows: Rows
    arguments: Arguments
    bind: Binder
    keep: Sequence[str]
    tag_columns: Sequence[str]
    hidden: Collection[str]
    total: int = 0
    has_tags: bool = False

    def masked(self, message: str, row: Row) -> str:
        """Return a message about a row, without the values of its excluded arguments."""
        secrets = snapshot([row.values[name] for name in self.hidden if name in row.values])
        # An error about an argument shows the first 60 characters of its value.
        secrets += [as_text(secret)[:60] for secret in secrets]
        return str(quotes.masked(message, quotes.removed_from(secrets, None)))

    def values(self, row: Row) -> dict[str, Any]:
        """Return the row's arguments, without the columns that are only kept or tagged."""
        return {a.name: row.values[a.name] for a in self.arguments.named if a.name in row.values}

    def tags(self, row: Row) -> dict[str, Any]:
        """Return the row's own tags, and a tag for each tag column whose cell is not blank."""
        tags = {}
        for name in self.tag_columns:
            cell = row.values.get(name)
            cell = cell.strip() if isinstance(cell, str) else cell
            # pandas writes a blank as NaN, and the ids beside it as 42.0, which must match 42.
            if isinstance(cell, str) and re.fullmatch(r"[1-9][0-9]{0,14}\.0", cell):
                cell = float(cell)
            if cell not in (None, "") and not (isinstance(cell, float) and math.isnan(cell)):
                tags[name] = snapshot(cell)
        return tags | row.tags


@contextlib.contextmanager
def open_inputs(
    source: Source, decision: BaseDecision[..., Any], keep: Sequence[str], tags: Sequence[str]
) -> Iterator[Inputs]:
    """Open a file that has a column for each argument. `keep` and `tags` name other columns."""
    arguments = arguments_of(decision)
    columns = [Column(a.name, a.required, is_argument=True) for a in arguments.named]
    names = {column.name for column in columns}
    columns += [Column(name, is_argument=name in names) for name in dict.fromkeys([*keep, *tags])]
    with open_rows(source, columns, definition_of(decision).name) as rows:
        bind, hidden = binder(rows, arguments, source), definition_of(decision).parameters.hidden
        inputs = Inputs(source, rows, arguments, bind, keep, tags, hidden)
        _survey(inputs)
        yield inputs


def _survey(inputs: Inputs) -> None:
    """Read the whole file once, so that a bad byte or a wrong name stops a run before it pays."""
    unseen, untagged = {*inputs.keep, *inputs.tag_columns}, Counter[str]()
    for row in inputs.rows:
        inputs.total += 1
        if isinstance(row, Row):
            unseen -= row.values.keys()
            inputs.has_tags |= bool(tags := inputs.tags(row))
            untagged.update(name for name in inputs.tag_columns if name not in tags)
    if inputs.total and unseen:
        option = "--keep" if min(unseen) in inputs.keep else "--tag"
        option = "an option" if inputs.source.is_past else option
        raise Problem(f"No row of {inputs.source.file} has {min(unseen)}, which {option} names.")
    for name, count in untagged.items():
        rows_have = f"{counted(count, 'row')} {'has' if count == 1 else 'have'}"
        note = f"Note: {rows_have} no {name}, so a pause or `forget` by that tag misses them."
        inputs.source.warn(note)


def binder(rows: Rows, arguments: Arguments, source: Source) -> Binder:
    """Return a function from a row's values to a call's arguments, which raises `Problem`."""
    if not isinstance(rows, CsvRows):  # The other formats' values have types already.
        return arguments.bind
    kinds = {argument.name: _kinds(argument) for argument in arguments.named}
    normalizers: dict[str, Callable[[str], str]] = {}
    for name, kind in kinds.items():
        # The column's other cells settle an ambiguous one, such as 01/02/2026 or 1,234.
        column = (row.values.get(name, "") for row in rows if isinstance(row, Row))
        if kind & {"date", "date-time"}:
            normalizers[name] = partial(_iso_date, DateColumn(column), source.date_format)
        elif kind & {"number", "integer"} and "string" not in kind:
            numbers = NumberColumn(column, decimal=source.decimal)
            whole = "number" not in kind
            normalizers[name] = partial(_plain_number, numbers, whole, rows.table.delimiter)
        else:
            normalizers[name] = str if kind & _TEXT else str.strip
    # A blank cell takes the argument's default, or else None or "" where its type allows.
    keeps_blank = {
        a.name for a in arguments.named if a.required and kinds[a.name] & {"null", *_TEXT}
    }

    def convert(argument: Argument, cell: str) -> Any:
        if not cell.strip() and "null" in kinds[argument.name]:
            return None
        return _validated(argument, normalizers[argument.name](cell), kinds[argument.name])

    return lambda cells: arguments.bind(
        {name: cell for name, cell in cells.items() if name in keeps_blank or cell.strip()}, convert
    )


def _validated(argument: Argument, cell: str, kinds: set[str]) -> Any:
    try:
        return argument.adapter.validate_python(cell)
    except ValidationError as error:
        if kinds & {"array", "object"}:
            return argument.adapter.validate_json(cell)
        with contextlib.suppress(ValidationError):  # Literal[1, 2], say.
            return argument.adapter.validate_json(cell)
        raise error from None


def _plain_number(column: NumberColumn, whole: bool, delimiter: str, cell: str) -> str:
    readings = column.readings(cell)
    if whole and len(readings) > 1:
        readings = [number for number in readings if number == number.to_integral_value()]
    # Only where semicolons part the cells is 1.234 likely to be a thousand.
    if len(readings) > 1 and (delimiter == ";" or "." not in cell):
        raise ValueError(
            f"{cell} could be {readings[0]} or {readings[1]}. Give --decimal . or --decimal ,"
        )
    return str(readings[0]) if readings else cell


def _iso_date(column: DateColumn, date_format: str | None, cell: str) -> str:
    if _ISO_DATE.match(cell := " ".join(cell.split())):
        return cell
    readings = [] if date_format else column.readings(cell)
    if date_format:
        with contextlib.suppress(ValueError, re.error):
            readings = [datetime.strptime(cell, date_format)]
    if not readings:
        raise ValueError(f"{cell} is not a date. Write 2026-01-31, or give --date-format.")
    if len(readings) > 1:
        raise ValueError(
            f"{cell} could be {readings[0]:%Y-%m-%d} or {readings[1]:%Y-%m-%d}. Give "
            "--date-format, such as %d/%m/%Y."
        )
    return readings[0].isoformat()


def _kinds(argument: Argument) -> set[str]:
    """List what the argument can hold: JSON's types, and `date`, `date-time` and `choice`."""
    try:
        schema = argument.adapter.json_schema()
    except PydanticUserError:
        return {"any"}
    definitions = schema.get("$defs", {})
    members = [
        definitions[member["$ref"].rpartition("/")[2]] if "$ref" in member else member
        for member in schema.get("anyOf") or schema.get("oneOf") or [schema]
    ]
    kinds = {
        "choice" if "enum" in member else member.get("format") or member.get("type", "any")
        for member in members
    }
    with contextlib.suppress(Exception):  # A Decimal's schema allows strings, but it is no text.
        if isinstance(argument.adapter.validate_python("1"), Decimal):
            kinds.discard("string")
    return kinds

"""Turns a CSV file's cells into the types that the rule's arguments declare."""

import contextlib
import re
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any, Literal

from pydantic import PydanticUserError, ValidationError

from eitherway._batch.reading import CsvRows, Row, Rows
from eitherway._core.define.arguments import Argument, Arguments
from eitherway._files.dates import DateColumn
from eitherway._files.numbers import NumberColumn

Binder = Callable[[dict[str, Any]], tuple[list[Any], dict[str, Any]]]

_TEXT = {"string", "any"}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[T ]\d\d:\d\d(?!.*[AP]M))", re.IGNORECASE)


def binder(
    rows: Rows,
    arguments: Arguments,
    decimal: Literal[".", ","] | None = None,
    date_format: str | None = None,
) -> Binder:
    """Return a function from a row's values to a call's arguments, which raises `Problem`."""
    if not isinstance(rows, CsvRows):  # The other formats' values have types already.
        return arguments.bind
    kinds = {argument.name: _kinds(argument) for argument in arguments.named}
    normalizers: dict[str, Callable[[str], str]] = {}
    for name, kind in kinds.items():
        # The column's other cells settle an ambiguous one, such as 01/02/2026 or 1,234.
        column = (row.values.get(name, "") for row in rows if isinstance(row, Row))
        if kind & {"date", "date-time"}:
            normalizers[name] = partial(_iso_date, DateColumn(column), date_format)
        elif kind & {"number", "integer"} and "string" not in kind:
            numbers = NumberColumn(column, decimal=decimal)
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

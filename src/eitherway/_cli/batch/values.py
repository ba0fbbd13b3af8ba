"""Turns a row's cells into the types that the rule's arguments declare."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

from pydantic import PydanticUserError, ValidationError

from eitherway._base.jsonable import encode
from eitherway._cli.batch.reading import BadRow, Row, Sheet
from eitherway._cli.batch.spelling import Dates, Numbers
from eitherway._cli.batch.target import Argument
from eitherway._cli.terminal import brief
from eitherway._models.answer_type import explain

_OMITTED: Any = object()


@dataclass(frozen=True)
class Spelling:
    """What the user has said about the file's numbers and dates."""

    decimal_mark: str | None = None
    date_format: str | None = None


def typed(sheet: Sheet, arguments: Sequence[Argument], spelling: Spelling) -> list[Row | BadRow]:
    readers = {argument.name: _reader(argument, sheet, spelling) for argument in arguments}

    def convert(row: Row) -> Row | BadRow:
        values = {}
        for argument in arguments:
            name = argument.name
            try:
                value = readers[name](row.values[name]) if name in row.values else _OMITTED
            except ValidationError as error:
                return BadRow(
                    row.line, f"{name} is {brief(row.values[name], 60)}: {explain(error)}."
                )
            except Exception as error:  # The argument's own validators run here too.
                return BadRow(row.line, f"{name}: {error}")
            if value is not _OMITTED:
                values[name] = value
            elif argument.required:
                return BadRow(row.line, f"It has no value for {name}.")
        return Row(row.line, values)

    return [convert(row) if isinstance(row, Row) else row for row in sheet.rows]


def _reader(argument: Argument, sheet: Sheet, spelling: Spelling) -> Callable[[Any], Any]:
    adapter = argument.adapter
    if sheet.delimiter is None:
        return lambda value: from_json(argument, value)

    kinds = _kinds(argument)
    column = [row.values.get(argument.name, "") for row in sheet.rows if isinstance(row, Row)]
    plain: Callable[[str], str] = str if kinds & {"string", "any"} else str.strip
    if kinds & {"date", "date-time"}:
        plain = Dates(column, spelling.date_format).plain
    elif kinds & {"number", "integer"} and "string" not in kinds:
        usual_mark = None if sheet.delimiter == ";" else "."
        numbers = Numbers(column, spelling.decimal_mark, usual_mark)
        plain = partial(numbers.plain, whole="number" not in kinds)

    def read(cell: str) -> Any:
        if not cell.strip():
            if not argument.required:
                return _OMITTED
            if "null" in kinds:
                return None
            if not kinds & {"string", "any"}:
                return _OMITTED
        cell = plain(cell)
        try:
            return adapter.validate_python(cell)
        except ValidationError as error:
            if kinds & {"array", "object"}:
                return adapter.validate_json(cell)
            with contextlib.suppress(ValidationError):  # Literal[1, 2], say.
                return adapter.validate_json(cell)
            raise error from None

    return read


def from_json(argument: Argument, value: Any) -> Any:
    try:
        return argument.adapter.validate_python(value)
    except ValidationError:  # A strict type takes a date as a string only from JSON.
        return argument.adapter.validate_json(encode(value))


def _kinds(argument: Argument) -> set[str]:
    """What the argument can hold: JSON's types, and `date`, `date-time` and `choice`."""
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

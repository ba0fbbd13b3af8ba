"""A list's rows as CSV, streamed."""

import io
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any

from eitherway.apps.modgen._serve.rows import Sorts
from eitherway.apps.modgen._serve.view import EntityView
from eitherway.plugin import csv_writer

_ROWS_A_CHUNK = 1000
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_SPOILT_AS_A_NUMBER = re.compile(r"0\d+|\d{12,}|\d+[eE]\d+")


def csv_of(
    view: EntityView, query: Mapping[str, str], sorts: Sorts, chosen: list[str] | None
) -> Iterator[str]:
    columns = [field for field in view.columns if not chosen or field.name in chosen]
    kinds = {field.name: field.type.kind for field in view.rows.entity.plain_fields}
    are_numbers = [kinds.get(field.name) in ("integer", "decimal", "float") for field in columns]
    text = io.StringIO()
    text.write("\ufeff")  # Without it, Excel reads UTF-8 as the machine's old code page.
    write = csv_writer(text)
    write(field.label for field in columns)
    # MySQL takes no other query on a connection that is streaming.
    with view.engine.connect() as db, view.engine.connect() as other:
        cells = view.cells(other, [field.name for field in columns])
        rows = view.rows.stream(db, view.listing.conditions(db, query), sorts)
        while chunk := text.getvalue():
            yield chunk
            text.seek(0)
            text.truncate()
            for row in islice(rows, _ROWS_A_CHUNK):
                write(map(_cell, cells(row), are_numbers))


def _cell(value: Any, is_number: bool) -> Any:
    if not isinstance(value, str):
        return value
    if is_number and _NUMBER.fullmatch(value):
        return Decimal(value)
    return f"'{value}" if _SPOILT_AS_A_NUMBER.fullmatch(value) else value  # The postcode 0171.

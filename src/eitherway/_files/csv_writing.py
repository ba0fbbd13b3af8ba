"""Writes CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TextIO

from eitherway._base.jsonable import sanitize, snapshot
from eitherway._base.wording import as_text

# About one id in a million looks like a number, which a spreadsheet would round.
_NUMBER_LIKE_ID = re.compile(r"(?=.{32}$)[0-9]+(e[0-9]+)?")
# Spreadsheets also take the full-width forms.
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def csv_writer(text: TextIO, delimiter: str = ",") -> Callable[[Iterable[object]], object]:
    """Return a function that writes a row, so that a spreadsheet takes no text for a formula."""
    # All text is quoted, or a spreadsheet that splits at `;` could find a formula inside it.
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    return lambda row: writer.writerow(map(_cell, row))


def _cell(value: object) -> object:
    if type(value) is Decimal or (value := snapshot(value)) is None or type(value) in (int, float):
        return value
    text = sanitize(as_text(value))
    is_formula = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_FORMULA_STARTS)
    # After a quote, a spreadsheet shows the text as it is.
    return f"'{text}" if is_formula or _NUMBER_LIKE_ID.fullmatch(text) else text

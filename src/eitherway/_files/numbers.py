"""Reads numbers with a decimal point or a decimal comma."""

import contextlib
import re
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import Literal

# By decimal mark: the thousands separator, and where it may stand. India writes 12,34,567.
_GROUPING = {
    ".": (",", re.compile(r"-?[1-9](\d{0,2}(,\d{3})+|\d?(,\d\d)+,\d{3})(\.\d+)?", re.ASCII)),
    ",": (".", re.compile(r"-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?", re.ASCII)),
}
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}\b)")
_MAX_LENGTH = 400


class NumberCell(str):
    """A cell that a workbook stored as a number, so its decimal mark is not in doubt."""


class NumberColumn:
    """Reads a column's numbers. Its other cells settle whether 1,250 has a fraction.

    Args:
        decimal: The user's choice of decimal mark, which replaces the column's vote.
    """

    def __init__(self, cells: Iterable[str], *, decimal: Literal[".", ","] | None = None) -> None:
        self._mark: str | None = decimal
        if not decimal:
            # Only a cell that fits exactly one mark, such as 2,5, says which the column uses.
            typed = (cell for cell in cells if not isinstance(cell, NumberCell))
            votes = {min(found) for found in map(_by_decimal_mark, typed) if len(found) == 1}
            self._mark = votes.pop() if len(votes) == 1 else None

    def readings(self, cell: str) -> list[Decimal]:
        """List what the cell can mean: nothing, one number, or two, the decimal point's first."""
        if isinstance(cell, NumberCell):
            return [Decimal(cell)]
        numbers = _by_decimal_mark(cell)
        if self._mark in numbers:
            return [numbers[self._mark]]
        return list(dict.fromkeys(numbers.values()))


def _by_decimal_mark(cell: str) -> dict[str, Decimal]:
    """Parse a cell under each decimal mark, leaving out a mark under which it is no number."""
    text = _SPACED_THOUSANDS.sub("", cell.strip()).replace("\u2212", "-").removeprefix("+")
    numbers = {}
    for mark, (separator, grouped) in _GROUPING.items():
        if len(text) <= _MAX_LENGTH and (separator not in text or grouped.fullmatch(text)):
            with contextlib.suppress(InvalidOperation):
                if (number := Decimal(text.replace(separator, "").replace(",", "."))).is_finite():
                    numbers[mark] = number
    return numbers

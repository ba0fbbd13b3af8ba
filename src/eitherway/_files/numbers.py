"""Numbers with a decimal point or a decimal comma."""

import contextlib
import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Literal

# By decimal mark, the locales whose grouping is accepted. India writes 12,34,567.
_LOCALES = {".": ("en", "en_IN"), ",": ("de",)}
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}\b)")
_ONES = str.maketrans("23456789", "11111111")
_MAX_LENGTH = 400


class NumberColumn:
    """Reads a column's numbers. Its other cells settle whether 1,250 has a fraction.

    Args:
        decimal: The user's choice of decimal mark, which replaces the column's vote.
    """

    def __init__(self, cells: Iterable[str], *, decimal: Literal[".", ","] | None = None) -> None:
        self._mark: str | None = decimal
        if not decimal:
            fits = (_marks(_cleaned(cell).translate(_ONES)) for cell in cells)
            votes = {marks[0] for marks in fits if len(marks) == 1}
            self._mark = votes.pop() if len(votes) == 1 else None

    def readings(self, cell: str) -> list[Decimal]:
        """What the cell can mean: nothing, one number, or two, with the decimal point's first."""
        text = _cleaned(cell)
        marks = _marks(text.translate(_ONES))
        if self._mark in marks:
            marks = (self._mark,)
        grouping = {".": ",", ",": "."}
        numbers = [text.replace(grouping[mark], "").replace(",", ".") for mark in marks]
        return [Decimal(number) for number in dict.fromkeys(numbers)]


def _cleaned(cell: str) -> str:
    return _SPACED_THOUSANDS.sub("", cell.strip()).replace("\u2212", "-").removeprefix("+")


@lru_cache(4096)
def _marks(layout: str) -> tuple[str, ...]:
    """The decimal marks under which a text is a number. Cached by layout, as Babel is slow."""
    from babel.numbers import parse_decimal

    def fits(locale: str) -> bool:
        with contextlib.suppress(ValueError, ArithmeticError):
            return parse_decimal(layout, locale, strict=True).is_finite()
        return False

    if len(layout) > _MAX_LENGTH:
        return ()
    return tuple(mark for mark, locales in _LOCALES.items() if any(map(fits, locales)))

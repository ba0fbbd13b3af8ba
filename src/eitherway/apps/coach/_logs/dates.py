"""Dates as the apps write them, and as spreadsheets write them back."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache
from typing import Literal

from babel.dates import get_month_names

from eitherway.apps.coach._training.terms import words

Order = Literal["day-first", "month-first"]

_LANGUAGES = (
    *("de", "de_AT", "fr", "es", "it", "pt", "nl", "ca", "pl", "cs", "sk", "ro", "hu", "sv"),
    *("da", "nb", "fi", "tr", "ru", "uk", "el", "id"),
)
_TIME = re.compile(
    r"(?<![\d:.+-])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?m\b\.?)?"
    r"\s*(?:z|utc|uhr|h|[+-]\d\d:?\d\d)?\s*$"
)
_YEAR_LAST = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)")
_SERIAL = re.compile(r"[2-7]\d{4}(?:[.,]\d+)?")
_SERIAL_ZERO = datetime(1899, 12, 30)
_YEARS = range(1950, 3000)


class AmbiguousDate(Exception):
    """Both the day and the month could come first. It holds the cell."""


class Dates:
    """One file's dates. Its other dates settle whether 03/04/2025 is in March."""

    def __init__(self, cells: Iterable[str], order: Order | None) -> None:
        shown: set[Order] = set()
        for found in filter(None, map(_YEAR_LAST.match, set(cells))):
            if found[2] == "." or int(found[1]) > 12:
                shown.add("day-first")
            elif int(found[3]) > 12:
                shown.add("month-first")
        self._order = shown.pop() if len(shown) == 1 else order
        self._known: dict[str, datetime] = {}

    def read(self, cell: str) -> datetime:
        """Raises `ValueError` or `AmbiguousDate`. The time stays the lifter's own, with no zone."""
        if cell not in self._known:
            try:
                at = self._parse(unicodedata.normalize("NFKC", cell[:80]).casefold())
            except (ValueError, OverflowError):
                at = datetime.min
            if at.year not in _YEARS:
                raise ValueError(f"{cell[:40]!r} is not a date. Write it like 2026-01-31.")
            self._known[cell] = at
        return self._known[cell]

    def _parse(self, text: str) -> datetime:
        if _SERIAL.fullmatch(text):
            return _SERIAL_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
        if not (time := _TIME.search(text)):
            return datetime(*self._day(text))
        hour = int(time[1]) % 12 + 12 * (time[4] == "p") if time[4] else int(time[1])
        return datetime(*self._day(text[: time.start()]), hour, int(time[2]), int(time[3] or 0))

    def _day(self, text: str) -> tuple[int, int, int]:
        if found := _YEAR_LAST.match(text):
            first, second = int(found[1]), int(found[3])
            if not self._order and first != second and max(first, second) <= 12:
                raise AmbiguousDate(text.strip(" ,"))
            day_first = self._order == "day-first" if self._order else first > 12
            return _year(found[4]), *((second, first) if day_first else (first, second))
        if packed := re.fullmatch(r"(\d{4})(\d\d)(\d\d)\s*", text):
            return int(packed[1]), int(packed[2]), int(packed[3])
        numbers = re.findall(r"\d+", text)
        if len(numbers) == 3:  # 2025-08-09, 2025年8月9日, or Hevy's 9 8月 2025.
            year, month, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
            if len(year) != 4:
                raise ValueError(text)
            return int(year), int(month), int(day)
        day, year = sorted(numbers, key=len)
        return _year(year), _month(words(re.sub(r"\d", " ", text))), int(day)


def _year(digits: str) -> int:
    return int(digits) + 2000 * (len(digits) == 2)


def _month(names: list[str]) -> int:
    """The last name that is a month, as a weekday comes before it and may look like one."""
    for name in reversed(names):
        for languages in (("en", "en_GB"), _LANGUAGES):
            if len(months := _months(languages).get(name, ())) == 1:
                return min(months)
    raise ValueError(names)


@cache
def _months(languages: tuple[str, ...]) -> dict[str, set[int]]:
    months = defaultdict(set)
    for language in languages:
        for width in ("abbreviated", "wide"):
            for context in ("format", "stand-alone"):
                for number, name in get_month_names(width, context, language).items():
                    months[max(words(name), key=len)].add(number)
    cut: dict[str, set[int]] = defaultdict(set)  # Some apps cut names shorter than the standard.
    for word, numbers in months.items():
        cut[word[:3]] |= numbers
    return cut | months

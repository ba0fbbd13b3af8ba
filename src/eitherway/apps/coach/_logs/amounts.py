"""A log's weights, distances and durations, with their units."""

import re
import unicodedata
from collections.abc import Iterable
from math import isfinite

from eitherway.apps.coach._logs.columns import UNITS
from eitherway.plugin import NumberColumn

_BLANK = frozenset({"", "-", "–", "—", "bw"})
_UNKNOWN = frozenset({"n/a", "na", "#n/a", "null", "none", "nan"})
_UNIT = re.compile(r"\s*([a-z]+)\.?$")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):(\d\d(?:\.\d+)?)")
_IN_WORDS = re.compile(r"(?:(\d{1,3}) ?h ?)?(?:(\d{1,4}) ?m(?:in)? ?)?(?:(\d{1,6}) ?s(?:ec)?)?")


class Amounts:
    """Reads one file's amounts. Each method raises `ValueError`, whose message calls it `what`."""

    def __init__(self, cells: Iterable[str], delimiter: str) -> None:
        self._numbers, self._delimiter = NumberColumn(cells), delimiter

    def with_unit(self, cell: str, what: str) -> tuple[float, str | None]:
        """The number and the unit in a cell such as `62,5 kg`. A blank is 0."""
        text = unicodedata.normalize("NFKC", cell[:40]).casefold().removeprefix("'")
        # A weight that is not known must not pass for a bodyweight set.
        if text.replace("−", "-") in _BLANK or (text in _UNKNOWN and what != "weight"):
            return 0.0, None
        unit = _UNIT.search(text)
        readings = self._numbers.readings(text[: unit.start()] if unit else text)
        if not readings or (unit and unit[1] not in UNITS) or not isfinite(readings[0]):
            raise ValueError(f"The {what} {cell[:40]!r} is not a number.")
        # If nothing settles 1,250: a file with commas uses a point, and any other has a fraction.
        number = readings[0] if self._delimiter == "," else min(readings, key=abs)
        return float(number), UNITS[unit[1]] if unit else None

    def plain(self, cell: str, what: str) -> float:
        number, unit = self.with_unit(cell, what)
        if unit:
            raise ValueError(f"The {what} {cell[:40]!r} is not a plain number.")
        return number

    def seconds(self, cell: str) -> float:
        if found := _CLOCK.fullmatch(cell) or _IN_WORDS.fullmatch(cell.casefold()):
            hours, minutes, seconds = (float(part or 0) for part in found.groups())
            return hours * 3600 + minutes * 60 + seconds
        return self.plain(cell, "time")

"""Numbers and durations, in either half of the world's spelling."""

import re
import unicodedata
from collections.abc import Iterable

from eitherway.apps.coach._logs.columns import UNITS

_BLANK = frozenset({"", "-", "–", "—", "bw"})
_UNKNOWN = frozenset({"n/a", "na", "#n/a", "null", "none", "nan"})
_AMOUNT = re.compile(r"'?([+-]?[\d.,]*\d[.,]?(?:e[+-]?\d{1,2})?) ?([a-z]*)\.?")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}\b)")
_DECIMAL = re.compile(r"-?\d+([.,])(?:\d{1,2}|\d{4,})")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*([.,]\d+)?")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):(\d\d(?:\.\d+)?)")
_SPELT = re.compile(r"(?:(\d{1,3}) ?h ?)?(?:(\d{1,4}) ?m(?:in)? ?)?(?:(\d{1,6}) ?s(?:ec)?)?")


class Amounts:
    """One file's numbers. Its other numbers settle whether 1,250 has a fraction."""

    def __init__(self, cells: Iterable[str], delimiter: str) -> None:
        shown = {found[1] for found in map(_DECIMAL.fullmatch, set(cells)) if found}
        self._decimal_marks = shown or ({"."} if delimiter == "," else {".", ","})

    def with_unit(self, cell: str, what: str) -> tuple[float, str | None]:
        """A blank is 0. Raises `ValueError`."""
        text = unicodedata.normalize("NFKC", cell[:40]).casefold().replace("−", "-")
        text = _SPACED_THOUSANDS.sub("", text)
        # A weight that is not known must not pass for a bodyweight set.
        if text in _BLANK or (text in _UNKNOWN and what != "weight"):
            return 0.0, None
        try:
            if not (found := _AMOUNT.fullmatch(" ".join(text.split()))):
                raise KeyError(text)
            return self._number(found[1]), UNITS[found[2]] if found[2] else None
        except (KeyError, ValueError):
            raise ValueError(f"The {what} {cell[:40]!r} is not a number.") from None

    def plain(self, cell: str, what: str) -> float:
        number, unit = self.with_unit(cell, what)
        if unit:
            raise ValueError(f"The {what} {cell[:40]!r} is not a plain number.")
        return number

    def seconds(self, cell: str) -> float:
        if found := _CLOCK.fullmatch(cell) or _SPELT.fullmatch(cell.casefold()):
            hours, minutes, seconds = (float(part or 0) for part in found.groups())
            return hours * 3600 + minutes * 60 + seconds
        return self.plain(cell, "time")

    def _number(self, text: str) -> float:
        grouped = _GROUPED.fullmatch(text)
        if grouped and (grouped[2] or grouped[1] not in self._decimal_marks):
            text = text.replace(grouped[1], "")
        return float(text.replace(",", "."))

"""Numbers and dates as spreadsheets spell them. A column's other cells settle what one cannot."""

import contextlib
import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

_GROUPING = re.compile(r"(?<=\d)[ '\u00a0\u202f\u2019](?=\d{3}\b)")
_NUMBER = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?"),
}
_DAYS = (
    *("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%m-%d-%Y", "%d-%m-%Y"),
    *("%d.%m.%Y", "%d.%m.%y", "%Y/%m/%d", "%Y-%m-%d", "%Y%m%d"),
    *("%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


class Numbers:
    def __init__(self, column: Iterable[str], mark: str | None, usual_mark: str | None) -> None:
        """`mark` is the user's own choice; `usual_mark` is what such a file normally has."""
        shown = {next(iter(r)) for cell in column if len(r := _readings(cell)) == 1}
        self._mark = mark or (shown.pop() if len(shown) == 1 else None)
        self._usual_mark = usual_mark

    def plain(self, cell: str, *, whole: bool) -> str:
        readings = _readings(cell)
        if self._mark in readings:
            return readings[self._mark]
        if whole:
            readings = {m: r for m, r in readings.items() if not re.search(r"\.0*[1-9]\d*$", r)}
        if len(set(readings.values())) <= 1:
            return next(iter(readings.values()), cell)
        if self._usual_mark and self._usual_mark in cell:
            return readings[self._usual_mark]
        raise ValueError(
            f"{cell} could be {' or '.join(readings.values())}. Give --decimal . or --decimal ,"
        )


def _readings(cell: str) -> dict[str, str]:
    """The number that the cell is, under each decimal mark that fits it."""
    cell = _GROUPING.sub("", cell.strip()).replace("\u2212", "-")
    return {
        mark: cell.replace("," if mark == "." else ".", "").replace(",", ".")
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(cell)
    }


class Dates:
    def __init__(self, column: Iterable[str], pattern: str | None) -> None:
        self._pattern = pattern
        readings = (self._readings(cell) for cell in set(column) if not _is_iso(cell))
        self._orders_shown = {_order(next(iter(r))) for r in readings if len(r) == 1}

    def plain(self, cell: str) -> str:
        if _is_iso(cell):
            return cell.strip()
        readings = self._readings(cell)
        if not readings:
            raise ValueError(f"{cell} is not a date. Write 2026-01-31, or give --date-format.")
        shown = {
            date for pattern, date in readings.items() if _order(pattern) in self._orders_shown
        }
        first, *others = sorted(shown or set(readings.values()))
        if others:
            raise ValueError(
                f"{cell} could be {first:%Y-%m-%d} or {others[0]:%Y-%m-%d}. Give --date-format, "
                "such as %d/%m/%Y."
            )
        return first.isoformat()

    def _readings(self, cell: str) -> dict[str, datetime]:
        if self._pattern:
            return _dates(cell, [self._pattern])
        return _dates(cell, _patterns_like(re.sub(r"\d+", _fits_any_field, cell)))


def _is_iso(cell: str) -> bool:
    return re.match(r"\s*\d{4}-\d\d-\d\d(\s*$|[T ]\d\d:\d\d(?!.*[AP]M))", cell) is not None


def _order(pattern: str) -> str:
    """What comes first, and the separator: `%d/`, say."""
    return pattern[:3]


def _fits_any_field(digits: re.Match[str]) -> str:
    return {4: "2001", 8: "20010101"}.get(len(digits[0]), "01" if len(digits[0]) < 3 else "?")


@lru_cache
def _patterns_like(layout: str) -> list[str]:
    """Trying every pattern on every cell would take minutes on a long file."""
    return list(_dates(layout, [day + time for day in _DAYS for time in _TIMES]))


def _dates(cell: str, patterns: list[str]) -> dict[str, datetime]:
    dates = {}
    for pattern in patterns:
        with contextlib.suppress(ValueError, re.error):
            dates[pattern] = datetime.strptime(" ".join(cell.split()), pattern)
    return dates

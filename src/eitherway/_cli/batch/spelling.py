"""Numbers and dates as spreadsheets spell them. A column's other cells settle what one cannot."""

import re
from collections.abc import Iterable
from datetime import datetime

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


class Ambiguous(ValueError):
    """A cell can be read in two ways. The message names the option that chooses."""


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
        raise Ambiguous(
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
        self._patterns = [pattern] if pattern else [day + time for day in _DAYS for time in _TIMES]
        for cell in set(column):
            # Each cell that is a date at all rules out the orders of day and month it cannot be.
            if not _is_iso(cell) and (fitting := _dates(cell, self._patterns)):
                days = {pattern.split(" %H")[0].split(" %I")[0] for pattern in fitting}
                self._patterns = [p for p in self._patterns if p.startswith(tuple(days))]

    def plain(self, cell: str) -> str:
        if _is_iso(cell):
            return cell.strip()
        dates = sorted(set(_dates(cell, self._patterns).values()))
        if len(dates) == 1:
            return dates[0].isoformat()
        if dates:
            raise Ambiguous(
                f"{cell} could be {dates[0]:%Y-%m-%d} or {dates[1]:%Y-%m-%d}. Give --date-format, "
                "such as %d/%m/%Y."
            )
        raise ValueError(f"{cell} is not a date. Write 2026-01-31, or give --date-format.")


def _is_iso(cell: str) -> bool:
    return re.match(r"\s*\d{4}-\d\d-\d\d(\s*$|[T ]\d\d:\d\d(?!.*[AP]M))", cell) is not None


def _dates(cell: str, patterns: list[str]) -> dict[str, datetime]:
    dates = {}
    for pattern in patterns:
        try:
            dates[pattern] = datetime.strptime(" ".join(cell.split()), pattern)
        except (ValueError, re.error):
            continue
    return dates

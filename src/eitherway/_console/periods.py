"""The time periods that a page can show."""

import time
from dataclasses import dataclass
from typing import Literal

from eitherway._store.counts import DAY, HOUR

PeriodName = Literal["24h", "7d", "30d", "90d"]


@dataclass(frozen=True)
class Period:
    """`steps` whole hours or UTC days of `span` seconds each. The last is still in progress."""

    name: PeriodName
    title: str
    span: int
    steps: int

    @property
    def start(self) -> int:
        return (int(time.time()) // self.span - self.steps + 1) * self.span


PERIODS: dict[PeriodName, Period] = {
    "24h": Period("24h", "24 hours", HOUR, 24),
    "7d": Period("7d", "7 days", DAY, 7),
    "30d": Period("30d", "30 days", DAY, 30),
    "90d": Period("90d", "90 days", DAY, 90),
}


def fitting(extent: tuple[int, int] | None) -> Period:
    """24 hours if that holds every call, or else the shortest longer period that holds any."""
    day, *longer = PERIODS.values()
    if extent is None or extent[0] >= day.start:
        return day
    return next((period for period in longer if extent[1] >= period.start), longer[-1])

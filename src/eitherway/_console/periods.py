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

    def starts(self) -> range:
        last = int(time.time()) // self.span * self.span
        return range(last - (self.steps - 1) * self.span, last + 1, self.span)


PERIODS: dict[PeriodName, Period] = {
    "24h": Period("24h", "24 hours", HOUR, 24),
    "7d": Period("7d", "7 days", DAY, 7),
    "30d": Period("30d", "30 days", DAY, 30),
    "90d": Period("90d", "90 days", DAY, 90),
}

"""Warns when people override a rule's answers too often."""

from collections.abc import Iterable
from dataclasses import dataclass

from eitherway._base.wording import percent
from eitherway._reports.summary import Summary, Traffic

MIN_OVERRIDES = 3  # One unhappy user of a new rule is not a trend.


@dataclass(frozen=True)
class Alarm:
    decision: str
    rule: str | None
    overridden: int
    calls: int
    limit: float

    def __str__(self) -> str:
        what = (
            repr(self.decision) if self.rule is None else f"rule {self.rule!r} of {self.decision!r}"
        )
        return (
            f"People overrode {self.overridden:,} of the {self.calls:,} answers under {what} "
            f"({self.overridden / self.calls:.0%}), past the limit of {percent(self.limit)}."
        )


def alarms(summaries: Iterable[Summary], limit: float) -> list[Alarm]:
    def is_over_limit(traffic: Traffic) -> bool:
        return traffic.overridden >= MIN_OVERRIDES and traffic.override_rate > limit

    found = []
    for summary in summaries:
        rules = [rule for rule in summary.rules.values() if is_over_limit(rule)]
        found += [Alarm(summary.name, r.name, r.overridden, r.calls, limit) for r in rules]
        if is_over_limit(summary) and not rules:  # The overrides span several rules.
            found.append(Alarm(summary.name, None, summary.overridden, summary.calls, limit))
    return found

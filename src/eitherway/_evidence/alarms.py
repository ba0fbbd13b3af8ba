"""The early warning that a rule has gone wrong: people keep overriding it."""

from collections.abc import Iterable
from dataclasses import dataclass

from eitherway._base.wording import percent
from eitherway._evidence.summary import Summary, Traffic

MIN_OVERRIDES = 3
"""One unhappy user of a new rule is no trend."""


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
    def is_past(traffic: Traffic) -> bool:
        return traffic.overridden >= MIN_OVERRIDES and traffic.override_rate > limit

    raised = []
    for summary in summaries:
        rules = [rule for rule in summary.rules.values() if is_past(rule)]
        raised += [Alarm(summary.name, r.name, r.overridden, r.calls, limit) for r in rules]
        if is_past(summary) and not rules:  # Spread too thin for any one rule to show it.
            raised.append(Alarm(summary.name, None, summary.overridden, summary.calls, limit))
    return raised

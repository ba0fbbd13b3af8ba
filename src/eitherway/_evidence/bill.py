"""What a decision's calls to the model cost, and what its rules saved."""

from dataclasses import dataclass

from eitherway._base.labels import SKIPS
from eitherway._evidence.cost import cost_of
from eitherway._evidence.summary import Summary
from eitherway._store import counts, feedback


@dataclass(frozen=True)
class Bill:
    known: float | None
    """The cost of the calls whose tokens and price are known. None if there are only others."""
    unknown_calls: int
    unpriced_models: list[str]
    avoided: float | None
    """Skipped calls, less audited ones, times the mean cost of a priced call."""


def bill(summary: Summary, own_prices: dict[str, feedback.Price]) -> Bill:
    total, priced_calls, unpriced = 0.0, 0, set()
    for (model, day), spending in summary.spending.items():
        if spending.requests:  # Zero if an `llm` hook used its own client, or nothing was sent.
            cost = cost_of(spending, model, day + counts.DAY / 2, own_prices)
            if cost is None:
                unpriced.add(model)
            else:
                total += cost
                priced_calls += spending.consulted - spending.unmetered
    consulted = summary.spent("consulted")
    skipped = sum(summary.reasons[reason] for reason in SKIPS) - summary.audited
    avoided = skipped * total / priced_calls if priced_calls else None
    return Bill(
        known=total if priced_calls or not consulted else None,
        unknown_calls=consulted - priced_calls,
        unpriced_models=sorted(unpriced),
        avoided=avoided if skipped else 0.0,
    )

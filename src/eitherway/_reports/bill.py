"""Works out what a decision's calls to the model cost, and what its rules and its cache saved."""

from dataclasses import dataclass

from eitherway._reports.cost import cost_of
from eitherway._reports.summary import Summary
from eitherway._store import counts
from eitherway._store.prices import Price


@dataclass(frozen=True)
class Bill:
    known: float | None
    """The cost of the calls whose tokens and price are known. None if no call is known."""
    unknown_calls: int
    unpriced_models: list[str]
    avoided: float | None
    """Skipped and cached calls, less audited ones, times the mean cost of a billed call."""


@dataclass
class ModelBill:
    model: str
    answered: int = 0
    """Fresh answers that were accepted, with those to shadow calls and audits."""
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0


def by_model(summary: Summary, own_prices: dict[str, Price]) -> list[ModelBill]:
    """Bill each model that was sent a request, the busiest first."""
    bills: dict[str, ModelBill] = {}
    for (model, day), spending in summary.spending.items():
        if spending.requests:
            total = bills.setdefault(model, ModelBill(model))
            total.answered += spending.answered
            total.requests += spending.requests
            total.input_tokens += spending.input_tokens
            total.output_tokens += spending.output_tokens
            cost = cost_of(spending, model, day + counts.DAY / 2, own_prices)
            total.cost = None if cost is None or total.cost is None else total.cost + cost
    return sorted(bills.values(), key=lambda total: (-total.requests, total.model))


def bill(summary: Summary, own_prices: dict[str, Price]) -> Bill:
    total, priced_calls, unpriced = 0.0, 0, set()
    for (model, day), spending in summary.spending.items():
        if spending.requests:  # Zero if an `llm` hook used its own client, or nothing was sent.
            cost = cost_of(spending, model, day + counts.DAY / 2, own_prices)
            if cost is None:
                unpriced.add(model)
            else:
                total += cost
                priced_calls += spending.consulted - spending.unmetered - spending.unbilled
    consulted = summary.spent("consulted") - summary.spent("unbilled")
    skipped = summary.avoided_calls
    avoided = skipped * total / priced_calls if priced_calls else None
    return Bill(
        known=total if priced_calls or not consulted else None,
        unknown_calls=consulted - priced_calls,
        unpriced_models=sorted(unpriced),
        avoided=avoided if skipped else 0.0,
    )

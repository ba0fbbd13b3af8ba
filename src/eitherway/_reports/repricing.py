"""Changes a model's price, and with it what the running budgets have spent."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from eitherway._models.exchange import Tokens
from eitherway._reports.cost import cost_of, cost_of_tokens
from eitherway._reports.summary import Summary, summarise
from eitherway._store import budgets, counts
from eitherway._store.budgets import Period
from eitherway._store.db.sql import Sql
from eitherway._store.prices import Price, read_prices, set_price

_UNCOUNTED = 250, 50  # The tokens taken for a request that timed out, which stays charged.


def change_price(sql: Sql, model: str, price: Price | None) -> None:
    """Scale each budget's dollars by what the change does to the cost of its logged calls.

    It cannot simply be set to that cost: it also holds requests in flight, and forgotten ones.
    """
    summaries = defaultdict[Period, list[Summary]](list)
    for cap, _ in budgets.balances(sql).values():
        if cap.usd is not None:
            period = cap.period()
            summaries[period] += summarise(sql, cap.decision, period.start, failed_checks=False)
    with sql.transaction():
        old = read_prices(sql)
        set_price(sql, model, price)
        new = read_prices(sql)
        for period, of_period in sorted(summaries.items()):
            before, after = _cost(of_period, old), _cost(of_period, new)
            budgets.rescale(sql, period, *((after / before, 0.0) if before else (1.0, after)))


def _cost(summaries: Sequence[Summary], prices: Mapping[str, Price]) -> float:
    total = 0.0
    for summary in summaries:
        for (model, day), spending in summary.spending.items():
            noon = day + counts.DAY / 2
            each = cost_of_tokens(Tokens(*_UNCOUNTED), model, noon, prices) or 0.0
            total += (cost_of(spending, model, noon, prices) or 0.0) + spending.unmetered * each
    return total

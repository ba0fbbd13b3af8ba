"""Prices a model's tokens, in US dollars."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import Any, NamedTuple

from eitherway._models.exchange import Tokens, count_tokens
from eitherway._store.prices import Price
from eitherway._store.record import TOKEN_MEASURES

# Listed prices change with the time of day and the size of a request, in steps no finer than these.
_TIME_STEP, _SIZE_STEP = 1800, 1000
_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d$")


@dataclass(slots=True)
class Spending:
    """One model's use in one period."""

    consulted: int = 0  # Calls that asked the model.
    unmetered: int = 0  # Consulted calls whose token counts are unknown.
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0  # Both are part of `input_tokens`.
    cache_write_tokens: int = 0
    billed_nanodollars: int = 0  # What the server said that `billed_tokens` of the tokens cost.
    billed_tokens: int = 0
    answered: int = 0  # Consulted calls whose answer this model gave.
    unbilled: int = 0  # Consulted calls that failed without using a token.


class _Rates(NamedTuple):
    """US dollars for one token of each kind, and for one request."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    request: float = 0.0


def cost_of(spending: Spending, model: str, at: float, own: Mapping[str, Price]) -> float | None:
    """Price the known tokens, by the user's `own` prices first. None if the price is unknown."""
    tokens = Tokens(*(getattr(spending, measure) for measure in TOKEN_MEASURES))
    return cost_of_tokens(tokens, model, at, own, max(1, spending.requests - spending.unmetered))


def cost_of_tokens(
    tokens: Tokens, model: str, at: float, own: Mapping[str, Price], requests: int = 1
) -> float | None:
    """Go by the user's own price, or else the server's bill, or else the listed price."""
    # Priced as requests of the mean size: the whole sum would fall in a long-context tier.
    size = max(1, -(-tokens.input // (requests * _SIZE_STEP))) * _SIZE_STEP
    listed = partial(_listed_rates, model, int(at // _TIME_STEP) * _TIME_STEP, size)
    if model in own:
        is_cached = tokens.cache_read or tokens.cache_write
        return _at_rates(tokens, _own_rates(own[model], listed() if is_cached else None), requests)
    billed, share = tokens.billed_nanodollars / 1e9, tokens.billed / (sum(tokens[:2]) or 1)
    if share >= 1:
        return billed
    if rates := listed():
        return billed + (1 - share) * _at_rates(tokens, rates, requests)
    return billed / share if share else None


def is_served_by_another(model: str, served: str | None) -> bool:
    """Whether a server has named another model than was asked for, as for an Azure deployment."""
    if not served or model.endswith(served) or not model.startswith(("openai:", "azure:")):
        return False
    return not model.endswith(f":{_DATE.sub('', served)}")


def as_served(tokens: Tokens | None, model: str, served: str | None, at: float) -> Tokens | None:
    """Bill the tokens at the listed price of the model that really answered, if that is another."""
    if not tokens or tokens.billed or not is_served_by_another(model, served):
        return tokens
    cost = cost_of_tokens(tokens, f"openai:{served}", at, {})
    return tokens if cost is None else tokens.at_cost(cost)


def total_cost(
    attempts: Iterable[tuple[str, Tokens | None]], at: float, own: Mapping[str, Price]
) -> float | None:
    """Price the tokens that were reported, as `Usage` sums them. An error costs nothing."""
    costs, some_unknown = [], False
    for model, tokens in attempts:
        if tokens is None:
            some_unknown = True
        elif any(tokens):
            if (cost := cost_of_tokens(tokens, model, at, own)) is None:
                return None
            costs.append(cost)
    return None if some_unknown and not costs else sum(costs, 0.0)


def with_costs(record: dict[str, Any], own: Mapping[str, Price]) -> dict[str, Any]:
    """Add `cost` to a record's attempts. Cost is not stored: a new price applies to the past."""
    for attempt in record["attempts"]:
        if isinstance(attempt, dict):  # `redact` may have left anything.
            tokens = count_tokens(*map(attempt.get, TOKEN_MEASURES))
            model = str(attempt.get("model") or record["model"] or "")
            at = datetime.fromisoformat(record["created_at"]).timestamp()
            attempt["cost"] = total_cost([(model, tokens)], at, own)
    return record


def _at_rates(tokens: Tokens, rates: _Rates, requests: int) -> float:
    uncached = tokens.input - tokens.cache_read - tokens.cache_write
    counts = uncached, tokens.output, tokens.cache_read, tokens.cache_write, requests
    return sum(count * rate for count, rate in zip(counts, rates, strict=True))


def _own_rates(price: Price, listed: _Rates | None) -> _Rates:
    shares = [rate / listed.input for rate in listed[2:4]] if listed and listed.input else [1, 1]
    read, write = (
        price.input * share if own is None else own
        for own, share in zip(price[2:], shares, strict=True)
    )
    return _Rates(price.input / 1e6, price.output / 1e6, read / 1e6, write / 1e6)


@lru_cache(maxsize=4096)
def _listed_rates(model: str, at: int, size: int) -> _Rates | None:
    if model and not model.startswith(("local:", "ollama:")):
        for provider, name in _listings(model):
            with contextlib.suppress(LookupError, ValueError):
                rates = _rates_from(provider, name, datetime.fromtimestamp(at, UTC), size)
                # What its maker gives away, another server may well charge for.
                return rates if any(rates) or not model.startswith("openai:") else None
    return None


def _rates_from(provider: str | None, name: str, when: datetime, size: int) -> _Rates:
    import genai_prices  # It reads its bundled data, and fetches nothing.

    def price(**cached: int) -> Any:
        usage = genai_prices.Usage(input_tokens=size, output_tokens=1, **cached)
        return genai_prices.calc_price(
            usage, name, provider_id=provider, genai_request_timestamp=when
        )

    plain = price()
    return _Rates(
        float(plain.input_price) / size,
        float(plain.output_price),
        float(price(cache_read_tokens=size).input_price) / size,
        float(price(cache_write_tokens=size).input_price) / size,
        float(plain.total_price - plain.input_price - plain.output_price),
    )


def _listings(model: str) -> Iterator[tuple[str | None, str]]:
    """Yield the providers and names that genai-prices may list a model under, likeliest first."""
    from genai_prices.data_snapshot import get_snapshot

    provider, _, name = model.partition(":") if ":" in model else ("openai", "", model)
    yield "openai-decisions" if provider == "decisions" else provider, name
    if provider == "openai":  # Any compatible server goes by that name.
        yield None, name  # Let genai-prices find the maker by the model's name.
        hosts = [host.id for host in get_snapshot().providers if host.find_model(name.lower())]
        if len(hosts) == 1:  # Of several hosts' prices, we cannot tell which applies.
            yield hosts[0], name

"""What a model's tokens cost, in US dollars."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from eitherway._store.feedback import Price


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


def cost_of(spending: Spending, model: str, at: float, own: Mapping[str, Price]) -> float | None:
    """Price the known tokens, by the user's `own` prices first. None if the price is unknown."""
    if model in own:
        usd_in, usd_out = own[model]
        return (spending.input_tokens * usd_in + spending.output_tokens * usd_out) / 1e6
    if not model or model.startswith(("local:", "ollama:")):
        return None
    for provider, name in _listings(model):
        with contextlib.suppress(LookupError, ValueError):
            return _listed_cost(spending, provider, name, datetime.fromtimestamp(at, UTC))
    return None


def _listed_cost(spending: Spending, provider: str | None, name: str, when: datetime) -> float:
    import genai_prices  # It reads its bundled data, and fetches nothing.

    # Priced as requests of the mean size: the whole sum would fall in a long-context tier.
    requests = max(1, spending.requests - spending.unmetered)
    mean_input, mean_output = (
        -(-tokens // requests) for tokens in (spending.input_tokens, spending.output_tokens)
    )

    def price(**cached: int) -> Any:
        usage = genai_prices.Usage(input_tokens=mean_input, output_tokens=mean_output, **cached)
        return genai_prices.calc_price(
            usage, name, provider_id=provider, genai_request_timestamp=when
        )

    plain, read, written = price(), spending.cache_read_tokens, spending.cache_write_tokens
    for_input = float(plain.input_price) * (spending.input_tokens - read - written)
    if read:
        for_input += float(price(cache_read_tokens=mean_input).input_price) * read
    if written:
        for_input += float(price(cache_write_tokens=mean_input).input_price) * written
    for_output = float(plain.output_price) * spending.output_tokens
    fees = float(plain.total_price - plain.input_price - plain.output_price) * requests
    return for_input / max(1, mean_input) + for_output / max(1, mean_output) + fees


def _listings(model: str) -> Iterator[tuple[str | None, str]]:
    """The providers and names under which genai-prices may know a model, likeliest first."""
    from genai_prices.data_snapshot import get_snapshot

    provider, _, name = model.partition(":") if ":" in model else ("openai", "", model)
    yield "openai-decisions" if provider == "decisions" else provider, name
    if provider == "openai":  # Any compatible server goes by that name.
        yield None, name  # Its maker.
        hosts = [host.id for host in get_snapshot().providers if host.find_model(name.lower())]
        if len(hosts) == 1:  # Of several hosts' prices, we cannot tell which applies.
            yield hosts[0], name

"""What a model's tokens cost, in US dollars."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from eitherway._store.feedback import Price


@dataclass(slots=True)
class Spending:
    """One model's use in one period."""

    consulted: int = 0  # Calls that asked the model.
    unmetered: int = 0  # Consulted calls whose token counts are unknown.
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


def cost_of(spending: Spending, model: str, at: float, own: Mapping[str, Price]) -> float | None:
    """Price the known tokens, by the user's `own` prices first. None if the price is unknown."""
    if model in own:
        usd_in, usd_out = own[model]
        return (spending.input_tokens * usd_in + spending.output_tokens * usd_out) / 1e6
    provider, _, name = model.partition(":")
    if provider in ("local", "ollama") or not name:
        return None

    import genai_prices  # It reads bundled prices, and makes no request.

    # Price one request of the mean size, since the total would land in a long-context tier.
    requests = max(1, spending.requests - spending.unmetered)
    mean_input, mean_output = (
        math.ceil(tokens / requests) for tokens in (spending.input_tokens, spending.output_tokens)
    )
    try:
        price = genai_prices.calc_price(
            genai_prices.Usage(input_tokens=mean_input, output_tokens=mean_output),
            name,
            provider_id=provider,
            genai_request_timestamp=datetime.fromtimestamp(at, UTC),
        )
    except (LookupError, ValueError):
        return None
    for_input = float(price.input_price) * spending.input_tokens / max(1, mean_input)
    for_output = float(price.output_price) * spending.output_tokens / max(1, mean_output)
    fees = float(price.total_price - price.input_price - price.output_price) * requests
    return for_input + for_output + fees

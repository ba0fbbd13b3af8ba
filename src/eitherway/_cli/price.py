"""`price`: the user's own price for a model."""

import math
from typing import Annotated

import typer

from eitherway._base.problem import Problem
from eitherway._cli import store, terminal
from eitherway._cli.terminal import AsJson
from eitherway._store.prices import read_prices, set_price

Dollars = float | None


def price(
    model: Annotated[str | None, typer.Argument(help="As in the log: provider:name.")] = None,
    usd_in: Annotated[
        Dollars, typer.Option("--input", min=0, help="US dollars per million input tokens.")
    ] = None,
    usd_out: Annotated[
        Dollars, typer.Option("--output", min=0, help="US dollars per million output tokens.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Go back to the listed price.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show or set your own prices. A price also applies to the model's past records."""
    new = None
    if usd_in is not None or usd_out is not None:
        if usd_in is None or usd_out is None or clear or not math.isfinite(usd_in + usd_out):
            raise Problem("Give a number for both --input and --output, or else --clear.")
        new = (usd_in, usd_out)
    if new or clear:
        if not model or ":" not in model:
            raise Problem("Name the model as the log does, such as openai:gpt-6-luna.")
        store.change(lambda sql: set_price(sql, model, new))
    prices = {name: p for name, p in store.read(read_prices, {}).items() if model in (None, name)}
    if as_json:
        return terminal.print_json({n: {"input": i, "output": o} for n, (i, o) in prices.items()})
    for name, (dollars_in, dollars_out) in sorted(prices.items()):
        terminal.say(f"{name}: ${dollars_in:g} in, ${dollars_out:g} out, per million tokens")
    return None if prices else terminal.say("No price of your own, so listed prices apply.")

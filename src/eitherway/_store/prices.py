"""The user's own prices for models, which outrank the listed prices."""

from eitherway._store.db.sql import Sql

Price = tuple[float, float]
"""US dollars for a million input tokens, and for a million output tokens."""


def read_prices(sql: Sql) -> dict[str, Price]:
    stored = sql.read("SELECT model, input_price, output_price FROM eitherway_prices")
    return {model: (for_input, for_output) for model, for_input, for_output in stored}


def set_price(sql: Sql, model: str, price: Price | None) -> None:
    if price:
        sql.upsert("eitherway_prices", ("model", "input_price", "output_price"), [(model, *price)])
    else:
        sql.run("DELETE FROM eitherway_prices WHERE model = ?", model)

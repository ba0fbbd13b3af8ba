"""The user's own prices for models, which outrank the listed prices."""

from typing import NamedTuple

from eitherway._store.db.sql import Sql


class Price(NamedTuple):
    """US dollars for a million tokens of each kind."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    """None takes the share of `input` that the model's listed price has, or else all of it."""


_COLUMNS = ("model", *(f"{kind}_price" for kind in Price._fields))


def read_prices(sql: Sql) -> dict[str, Price]:
    # A process that only reads finds an older store as it is, without the last two columns.
    return {model: Price(*rates) for model, *rates in sql.read("SELECT * FROM eitherway_prices")}


def set_price(sql: Sql, model: str, price: Price | None) -> None:
    if price:
        sql.upsert("eitherway_prices", _COLUMNS, [(model, *price)])
    else:
        sql.run("DELETE FROM eitherway_prices WHERE model = ?", model)

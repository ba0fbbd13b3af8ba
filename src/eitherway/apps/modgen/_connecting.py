"""Reaches a user's database, with errors that never hold its password."""

import contextlib
from collections.abc import Iterator

from sqlalchemy import URL, Connection, Engine, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from eitherway.plugin import Problem

_DRIVERS = {
    "sqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
_CONNECT_SECONDS = 10


def parsed(url: str) -> URL:
    try:
        address = make_url(url)
        if "@" not in f"{address.host}{address.database}" or address.get_backend_name() == "sqlite":
            return address.set(drivername=_DRIVERS[address.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        pass
    raise Problem(
        "The database's URL is not understood. Write sqlite:///FILE, postgresql://USER@HOST/NAME "
        "or mysql://USER@HOST/NAME, and percent-encode any sign in a password."
    )


def engine_at(address: URL) -> Engine:
    is_file = address.get_backend_name() == "sqlite"
    options = {} if is_file else {"connect_timeout": _CONNECT_SECONDS}
    return create_engine(address, connect_args=options, pool_pre_ping=True)


@contextlib.contextmanager
def explained(address: URL) -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        cause = " ".join(str(error.orig).split()).replace(address.password or "\0", "***")
        where = address.set(query={}).render_as_string(hide_password=True)
        raise Problem(f"The database {where} cannot be used: {cause}") from None


@contextlib.contextmanager
def connected(address: URL) -> Iterator[Connection]:
    engine = engine_at(address)
    try:
        with explained(address), engine.connect() as connection:
            yield connection
    finally:
        engine.dispose()

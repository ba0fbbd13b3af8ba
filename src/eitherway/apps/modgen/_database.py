"""Connects to a user's database, and keeps its password out of error messages."""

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
_CONNECT_TIMEOUT = 10


def parse_url(url: str) -> URL:
    try:
        address = make_url(url)
        if "@" not in f"{address.host}{address.database}" or address.get_backend_name() == "sqlite":
            return address.set(drivername=_DRIVERS[address.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        pass
    raise Problem(
        "The database's URL is not understood. Write sqlite:///FILE, postgresql://USER@HOST/NAME "
        "or mysql://USER@HOST/NAME, and percent-encode special characters in a password."
    )


def make_engine(address: URL) -> Engine:
    is_file = address.get_backend_name() == "sqlite"
    options = {} if is_file else {"connect_timeout": _CONNECT_TIMEOUT}
    return create_engine(address, connect_args=options, pool_pre_ping=True)


@contextlib.contextmanager
def database_errors(address: URL) -> Iterator[None]:
    """Turns a driver's error into a `Problem`, with the password hidden."""
    try:
        yield
    except DBAPIError as error:
        cause = " ".join(str(error.orig).split()).replace(address.password or "\0", "***")
        where = address.set(query={}).render_as_string(hide_password=True)
        raise Problem(f"The database {where} cannot be used: {cause}") from None


@contextlib.contextmanager
def connect(address: URL) -> Iterator[Connection]:
    engine = make_engine(address)
    try:
        with database_errors(address), engine.connect() as connection:
            yield connection
    finally:
        engine.dispose()

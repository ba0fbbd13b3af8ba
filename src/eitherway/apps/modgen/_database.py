"""Connects to a user's database, and keeps its password out of error messages."""

import contextlib
import inspect
import ssl
from collections.abc import Iterator
from typing import Any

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
_SSL_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")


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
    options: dict[str, Any] = {}
    if address.get_backend_name() == "mysql":
        address, options = _for_pymysql(address)
    if address.get_backend_name() != "sqlite":
        options["connect_timeout"] = _CONNECT_TIMEOUT
    return create_engine(address, connect_args=options, pool_pre_ping=True)


def _for_pymysql(address: URL) -> tuple[URL, dict[str, Any]]:
    """Hosts write a URL's options as the `mysql` client takes them, which PyMySQL does not."""
    import pymysql

    query = {
        name.replace("-", "_"): values[-1] for name, values in address.normalized_query.items()
    }
    mode = query.pop("ssl_mode", None) or query.pop("sslmode", None) or query.pop("sslMode", None)
    known = {*inspect.signature(pymysql.connect).parameters, "ssl_check_hostname"}
    known |= {"ssl_capath", "ssl_cipher"}
    if unknown := [name for name in query if name not in known - {"ssl"}]:
        raise Problem(
            f"A MySQL URL has no option {unknown[0]!r}. For TLS, write ssl-mode=REQUIRED."
        )
    if mode and (mode := mode.upper()) not in _SSL_MODES:
        raise Problem(f"There is no ssl-mode {mode!r}. Use one of: {', '.join(_SSL_MODES)}.")
    if mode in (None, "PREFERRED", "DISABLED"):
        return address.set(query=query), {"ssl_disabled": True} if mode == "DISABLED" else {}
    try:
        context = ssl.create_default_context(cafile=query.pop("ssl_ca", None))
        if certificate := query.pop("ssl_cert", None):
            context.load_cert_chain(certificate, query.pop("ssl_key", None))
    except OSError as error:
        raise Problem(f"A certificate that the URL names cannot be read: {error}.") from None
    context.check_hostname = mode == "VERIFY_IDENTITY"
    context.verify_mode = ssl.CERT_NONE if mode == "REQUIRED" else ssl.CERT_REQUIRED
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # MySQL's own certificates would fail it.
    return address.set(query=query), {"ssl": context}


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

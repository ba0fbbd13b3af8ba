"""The store on a PostgreSQL server, which many hosts can share."""

import itertools
import re
import threading
import zlib
from collections.abc import Generator, Mapping, Sequence
from functools import lru_cache
from time import monotonic
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from eitherway._base import secrets
from eitherway._base.threads import new_lock
from eitherway._store.errors import StoreError

# Without these, a server that vanishes would hold the writer for many minutes.
_DEFAULT_OPTIONS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 10,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "application_name": "eitherway",
}


# Prisma's own parameters, which configure its client and mean nothing to ours.
_PRISMA_ONLY = (
    "pgbouncer",
    "connection_limit",
    "pool_timeout",
    "socket_timeout",
    "statement_cache_size",
)


def _options_in(url: str) -> dict[str, Any]:
    """libpq's options for a URL, which may be one that was written for Prisma."""
    address, _, query = url.partition("?")
    parameters = dict(part.partition("=")[::2] for part in query.split("&") if part)
    schema = unquote(parameters.pop("schema", "public"))
    kept = "&".join(
        f"{key}={value}" for key, value in parameters.items() if key not in _PRISMA_ONLY
    )
    try:
        options: dict[str, Any] = conninfo_to_dict(f"{address}?{kept}" if kept else address)
    except psycopg.ProgrammingError as error:
        fix = (
            "Write postgresql://USER@HOST/DATABASE, with only libpq's parameters, such as sslmode."
        )
        raise StoreError(url, str(error).strip().partition("\n")[0], fix) from None
    if schema != "public":
        quoted = '"' + schema.replace('"', '""') + '"'
        escaped = re.sub(r"[\\\s]", r"\\\g<0>", quoted)
        options["options"] = f"{options.get('options', '')} -csearch_path={escaped}".strip()
    return options


class _Connection(psycopg.Connection[Any]):
    """Times out in the client. A hung backend enforces no `statement_timeout`, and its kernel
    still answers keepalives.
    """

    timeout: float | None = None

    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        return super().wait(_timed(gen, self.timeout) if self.timeout else gen, *args, **kwargs)


def _timed(steps: Generator[Any, Any, Any], seconds: float) -> Generator[Any, Any, Any]:
    """psycopg resumes a statement's generator every 0.1 s, with 0 if the socket is not ready."""
    until, ready = monotonic() + seconds, None
    try:
        while True:
            if not (ready := (yield steps.send(ready))) and monotonic() > until:
                raise psycopg.OperationalError(f"the server did not reply within {seconds:g} s")
    except StopIteration as finished:
        return finished.value


class Postgres:
    dialect = "postgresql+psycopg"
    # Whatever the database's default, each statement must see what others have just committed.
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s'"
    for_update = " FOR UPDATE"
    durably = "SET synchronous_commit = on"
    find_table = (
        "SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = ANY(current_schemas(false))"
    )
    ddl: Mapping[str, str] = {
        "serial": "SERIAL",
        "float": "DOUBLE PRECISION",
        "bytes": "BYTEA",
        "without_rowid": "",
        "created_at_in_whole_seconds": "CAST(floor(created_at) AS BIGINT)",
        "created_at_as_timestamp": "to_timestamp(created_at)",
    }

    def __init__(self, url: str) -> None:
        self._url = url
        self.before_migrating = (self.begin, *self.begin_exclusive("eitherway"))

    def lock(self) -> threading.Lock:
        return new_lock()

    def begin_exclusive(self, name: str) -> tuple[str, ...]:
        return (
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
            f"SELECT pg_advisory_xact_lock({zlib.crc32(name.encode())})",
        )

    def connect(
        self, wait: float, timeout: float | None = None, *, for_sqlalchemy: bool = False
    ) -> psycopg.Connection[Any]:
        secrets.remember_url(self._url)
        options: dict[str, Any] = _DEFAULT_OPTIONS | _options_in(self._url)
        options["client_encoding"] = "utf8"
        if not for_sqlalchemy:
            options |= {"autocommit": True, "cursor_factory": psycopg.RawCursor}
        # Prepared statements would break behind a transaction pooler such as PgBouncer.
        connection = _Connection.connect(prepare_threshold=None, **options)
        connection.timeout = timeout
        return connection

    def identity(self) -> object:
        return self._url

    def execute(
        self, connection: psycopg.Connection[Any], sql: str, parameters: Sequence[Any]
    ) -> Any:
        return connection.execute(_numbered(sql), parameters or None)

    def max_parameters(self, connection: psycopg.Connection[Any]) -> int:
        return 2**16 - 1


@lru_cache
def _numbered(sql: str) -> bytes:
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql).encode()

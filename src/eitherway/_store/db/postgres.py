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
from psycopg.pq import TransactionStatus

from eitherway._base import secrets
from eitherway._base.threads import new_lock
from eitherway._store.db.errors import StoreError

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


_SEARCH_PATH_OPTION = re.compile(r"(?:-c\s*|--)search_path=((?:\\.|\S)+)")


def _parse(url: str) -> tuple[dict[str, Any], str]:
    """libpq's options for a URL, which may have been written for Prisma, and its search path.

    The path is kept out of the options, since a pooler such as PgBouncer refuses or drops it.
    """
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
    schemas = []
    if given := _SEARCH_PATH_OPTION.search(options.get("options", "")):
        options["options"] = _SEARCH_PATH_OPTION.sub("", options["options"]).strip()
        names = re.findall(r'(?:"[^"]*")+|[^,\s]+', re.sub(r"\\(.)", r"\1", given[1]))
        schemas = [name if name[0] == '"' else _quoted(name.lower()) for name in names]
    return options, ", ".join(schemas) if schema in ("public", "") else _quoted(schema)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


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
    """Sets nothing beyond a transaction: behind a pooler, other clients share the session."""

    dialect = "postgresql+psycopg"
    # Whatever the database's default, each statement must see what others have just committed.
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s'"
    for_update = " FOR UPDATE"
    begin_durably: tuple[str, ...] = (f"{begin}; SET LOCAL synchronous_commit = on",)
    find_table = (
        "SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = ANY(current_schemas(false))"
    )
    ddl: Mapping[str, str] = {
        "serial": "SERIAL",
        "float": "DOUBLE PRECISION",
        "bytes": "BYTEA",
        "stored": "",
        "replace_log_view": "CREATE OR REPLACE VIEW eitherway_log",
        "without_rowid": "",
        "created_at_in_whole_seconds": "CAST(floor(created_at) AS BIGINT)",
        "created_at_as_timestamp": "to_timestamp(created_at)",
    }

    def __init__(self, url: str) -> None:
        secrets.remember_url(url)
        self._url = url
        self._options, path = _parse(url)
        self.after_begin = path and f"SET LOCAL search_path = {path}"
        self.before_migrating = (self.begin, *self.begin_exclusive("eitherway"))

    def lock(self) -> threading.Lock:
        return new_lock()

    def begin_exclusive(self, name: str) -> tuple[str, ...]:
        return (
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
            f"SELECT pg_advisory_xact_lock({zlib.crc32(name.encode())})",
        )

    def connect(
        self, wait: float, timeout: float | None, *, for_sqlalchemy: bool, for_reading: bool
    ) -> psycopg.Connection[Any]:
        secrets.remember_url(self._url)
        options: dict[str, Any] = _DEFAULT_OPTIONS | self._options
        options["client_encoding"] = "utf8"
        if not for_sqlalchemy:
            options |= {"autocommit": True, "cursor_factory": psycopg.RawCursor}
        # Prepared statements would break behind a transaction pooler such as PgBouncer.
        connection = _Connection.connect(prepare_threshold=None, **options)
        connection.timeout = timeout
        if for_reading and self.after_begin and not for_sqlalchemy:
            try:  # Or a misspelt schema would read as an empty log.
                if not self.execute(connection, "SELECT current_schema()", ()).fetchone()[0]:
                    raise psycopg.errors.InvalidSchemaName("its schema does not exist")
            except psycopg.Error:
                connection.close()
                raise
        return connection

    def identity(self) -> object:
        return self._url

    def execute(
        self, connection: psycopg.Connection[Any], sql: str, parameters: Sequence[Any]
    ) -> Any:
        if not self.after_begin or connection.info.transaction_status != TransactionStatus.IDLE:
            return connection.execute(_numbered(sql), parameters or None)
        if sql.startswith("BEGIN"):
            return connection.execute(f"{sql}; {self.after_begin}".encode())
        # A lone statement needs a transaction too, to hold the search path.
        connection.execute(f"BEGIN; {self.after_begin}".encode())
        cursor = connection.execute(_numbered(sql), parameters or None)
        connection.execute("COMMIT")
        return cursor

    def max_parameters(self, connection: psycopg.Connection[Any]) -> int:
        return 2**16 - 1


@lru_cache
def _numbered(sql: str) -> bytes:
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql).encode()

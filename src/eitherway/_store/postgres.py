"""The store on a PostgreSQL server, which many hosts can share."""

import itertools
import re
import threading
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from eitherway._base import secrets
from eitherway._store.migrations import VERSION_TABLE

# Without these, a server that vanishes would hold the writer for many minutes.
_UNLESS_IN_URL = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 10,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "application_name": "eitherway",
}


class Postgres:
    dialect = "postgresql+psycopg"
    # Whatever the database's default, each statement must see what others have just committed.
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s'"
    for_update = " FOR UPDATE"
    durably = "SET synchronous_commit = on"

    def __init__(self, url: str) -> None:
        self._url = url
        self.before_migrating = self.alone("eitherway")

    def lock(self) -> threading.Lock:
        return threading.Lock()

    def alone(self, name: str) -> tuple[str, ...]:
        return (
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
            f"SELECT pg_advisory_xact_lock({zlib.crc32(name.encode())})",
        )

    def connect(self, wait: float, *, for_sqlalchemy: bool = False) -> psycopg.Connection[Any]:
        secrets.remember_url(self._url)
        options: dict[str, Any] = _UNLESS_IN_URL | conninfo_to_dict(self._url)
        options["client_encoding"] = "utf8"
        if not for_sqlalchemy:
            options |= {"autocommit": True, "cursor_factory": psycopg.RawCursor}
        # Prepared statements would break behind a transaction pooler such as PgBouncer.
        return psycopg.connect(prepare_threshold=None, **options)

    def identity(self) -> object:
        return self._url

    def revision(self, connection: psycopg.Connection[Any]) -> str | None:
        if connection.execute(f"SELECT to_regclass('{VERSION_TABLE}')").fetchall() == [(None,)]:
            return None
        found = connection.execute(f"SELECT version_num FROM {VERSION_TABLE}").fetchall()
        return str(found[0][0]) if found else None

    def prepare(self, connection: psycopg.Connection[Any]) -> None:
        """Alembic makes a new log here: it happens once, not in every new working folder."""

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

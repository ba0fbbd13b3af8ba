"""Where SQL and connections differ between SQLite and PostgreSQL. The rest is written once."""

import re
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from eitherway._base.settings import Location
from eitherway._base.threads import new_lock
from eitherway._store.db.errors import StoreError
from eitherway._store.db.sqlite import SQLite

_POSTGRES_SCHEMES = ("postgresql", "postgres")

IMPORT_LOCK = new_lock(reentrant=True)
"""Held while a driver is imported. `fork` waits for it: a child cannot finish an import."""


class Driver(Protocol):
    dialect: str
    """SQLAlchemy's name for the database."""
    begin: str
    """Starts a transaction that will write."""
    for_update: str
    """Ends a SELECT that must lock its rows."""
    begin_durably: tuple[str, ...]
    """Starts a transaction whose commit will survive a power cut."""
    after_begin: str
    """What each of SQLAlchemy's transactions must run first, if anything."""
    before_migrating: tuple[str, ...]
    """Leaves a transaction open that keeps any other process from migrating."""
    ddl: Mapping[str, str]
    """The words of migrations and queries that differ between the databases."""
    find_table: str
    """Selects a row if the named table exists."""

    def lock(self) -> threading.Lock:
        """What a `Connection` holds while it uses its connection."""

    def begin_exclusive(self, name: str) -> tuple[str, ...]:
        """Statements that make the transaction exclusive among those of the same name."""

    def connect(
        self, wait: float, timeout: float | None, *, for_sqlalchemy: bool, for_reading: bool
    ) -> Any:
        """A DB-API connection, which waits for a lock for `wait` seconds.

        Args:
            timeout: How long a server may take over one statement.
            for_reading: Create nothing, and need no right to write.
        """

    def identity(self) -> object:
        """None if there is no store yet. It changes if the store is replaced."""

    def execute(self, connection: Any, sql: str, parameters: Sequence[Any]) -> Any:
        """Run SQL whose parameters are written `?`, and give the cursor."""

    def max_parameters(self, connection: Any) -> int: ...


@cache
def driver_for(location: Location) -> Driver:
    if isinstance(location, Path):
        return SQLite(location)
    scheme, _, rest = location.partition("://")
    if scheme.partition("+")[0] not in _POSTGRES_SCHEMES:
        raise StoreError(
            location,
            "it is the URL of neither a SQLite file nor PostgreSQL",
            "Set EITHERWAY_STORE to sqlite:///PATH, postgresql://HOST/DATABASE or off.",
        )
    if not re.fullmatch(r"([^/?@]*@)?[^@]*", rest):  # The driver's error would quote the password.
        fix = "Percent-encode any /, ? or @ in the user, the password and the query."
        raise StoreError(location, "its URL is ambiguous", fix)
    try:
        with IMPORT_LOCK:
            from eitherway._store.db.postgres import Postgres
    except ImportError:
        fix = "Install the extra: pip install 'eitherway[postgres]'"
        raise StoreError(location, "PostgreSQL's driver is missing", fix) from None
    return Postgres(f"postgresql://{rest}")

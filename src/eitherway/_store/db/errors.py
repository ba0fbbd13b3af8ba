"""Why a store cannot be used, and how to fix that."""

import errno
import re
import sqlite3
from typing import Literal

from eitherway._base.secrets import excerpt
from eitherway._base.settings import Location

Kind = Literal["locked", "away", "bad_data", "broken"]
Diagnosis = tuple[Kind, str]

_NOT_WRITABLE: Diagnosis = (
    "broken",
    "Make its folder writable, or set EITHERWAY_HOME to one that is.",
)
_NO_SPACE: Diagnosis = "broken", "Free some disk space, or keep the store on another disk."
_DAMAGED: Diagnosis = (
    "broken",
    "Move the file aside to start a new log, or correct EITHERWAY_STORE.",
)
_LOCKED: Diagnosis = "locked", "Close the program that holds a lock on it, or end its transaction."
_AWAY: Diagnosis = "away", "Check that the server runs, and the host, user, password and database."
_FORBIDDEN: Diagnosis = "broken", "Connect to a primary, as a user who may create and write tables."
_BAD_DATA: Diagnosis = "bad_data", ""

_BY_SQLITE_CODE = {
    **dict.fromkeys([sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL], _LOCKED),
    **dict.fromkeys([sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR], _NO_SPACE),
    **dict.fromkeys([sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN], _NOT_WRITABLE),
    **dict.fromkeys([sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT], _DAMAGED),
    **dict.fromkeys([sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_CONSTRAINT], _BAD_DATA),
}
_BY_SQLSTATE_PREFIX = {
    **dict.fromkeys(["22", "23", "54"], _BAD_DATA),
    **dict.fromkeys(["40", "55P03"], _LOCKED),
    **dict.fromkeys(["25006", "42501"], _FORBIDDEN),
    "53100": _NO_SPACE,
    "3F000": ("broken", "Create the schema that the URL names, or take ?schema= out of the URL."),
}


class StoreError(OSError):
    """The store cannot be read or written."""

    def __init__(self, location: Location, cause: str, fix: str, kind: Kind = "broken") -> None:
        self.problem = excerpt(f"The store {shown(location)} cannot be used: {cause}.")
        self.fix = fix
        self.kind = kind
        self.mid_batch = False
        """Whether it came while a batch's rows went in, so that the batch is surely not stored."""
        super().__init__(f"{self.problem} {fix}".strip())

    @property
    def transient(self) -> bool:
        """Whether waiting is likely to help."""
        return self.kind in ("locked", "away")


class NewerFormat(StoreError):
    def __init__(self, location: Location, writer: str, revision: str) -> None:
        cause = f"a newer {writer} wrote it (format {revision})"
        super().__init__(location, cause, f"Upgrade {writer}. The store was not changed.")


def shown(location: Location) -> str:
    """A store's address without its user, password or query. A malformed one is not shown."""
    if not isinstance(location, str):
        return str(location)
    plain = re.fullmatch(r"([\w+]+://)(?:[^/?]*@)?([^@?]*)(\?[^@]*)?", location)
    return plain[1] + plain[2] if plain else "in EITHERWAY_STORE"


def as_store_error(location: Location, error: Exception) -> StoreError:
    if isinstance(error, StoreError):
        return error
    error = getattr(error, "orig", None) or error  # SQLAlchemy's wrapper quotes the parameters.
    kind, fix = _diagnose(error)
    # Later lines of a server's message may quote a record.
    cause = str(getattr(error, "strerror", None) or error).strip().partition("\n")[0]
    return StoreError(location, cause.rstrip("."), fix, kind)


def _diagnose(error: Exception) -> Diagnosis:
    if isinstance(error, OSError):
        return _NO_SPACE if error.errno in (errno.ENOSPC, errno.EDQUOT) else _NOT_WRITABLE
    if isinstance(error, sqlite3.Error):
        return _BY_SQLITE_CODE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, ("broken", ""))
    state = getattr(error, "sqlstate", None) or ""
    for prefix, diagnosis in _BY_SQLSTATE_PREFIX.items():
        if state.startswith(prefix):
            return diagnosis
    if any(kind.__name__ == "OperationalError" for kind in type(error).__mro__):
        return _AWAY
    return "broken", ""

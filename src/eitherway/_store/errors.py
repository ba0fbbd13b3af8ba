"""Why a store cannot be used, in words that hold the fix."""

import errno
import sqlite3

from eitherway._base.secrets import excerpt
from eitherway._base.settings import Location

_NOT_WRITABLE = "Make its folder writable, or set EITHERWAY_HOME to one that is."
_NO_SPACE = "Free some disk space, or set EITHERWAY_HOME to a folder on another disk."
_DAMAGED = "Move the file aside to start a new log, or point EITHERWAY_STORE at the right one."
_LOCKED = "Another program holds a lock on it. Close that program, or end its transaction."

_SQLITE_FIXES = {
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_LOCKED: _LOCKED,
    sqlite3.SQLITE_PROTOCOL: _LOCKED,
    sqlite3.SQLITE_FULL: _NO_SPACE,
    sqlite3.SQLITE_IOERR: _NO_SPACE,
    sqlite3.SQLITE_READONLY: _NOT_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: _NOT_WRITABLE,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
}


class StoreError(OSError):
    """The store cannot be read or written."""

    def __init__(self, location: Location, cause: str, fix: str) -> None:
        shown = str(location).partition("?")[0]  # A URL's query may hold a password.
        self.problem = excerpt(f"The store {shown} cannot be used: {cause}.")
        self.fix = fix
        super().__init__(f"{self.problem} {fix}".strip())
        self.passing = fix == _LOCKED
        """Whether waiting a moment is likely to help."""


def explained(location: Location, error: Exception) -> StoreError:
    if isinstance(error, StoreError):
        return error
    error = getattr(error, "orig", None) or error  # SQLAlchemy's wrapper quotes the parameters.
    if isinstance(error, OSError):
        fix = _NO_SPACE if error.errno in (errno.ENOSPC, errno.EDQUOT) else _NOT_WRITABLE
        return StoreError(location, str(error.strerror), fix)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return StoreError(location, str(error).strip(), _SQLITE_FIXES.get(code, ""))

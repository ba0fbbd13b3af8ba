"""Says why a database refused a change, in the words of the form."""

import re

from sqlalchemy.exc import DBAPIError

from eitherway.apps.modgen._module import Entity

# Each cause by its SQLSTATE in PostgreSQL, its name in SQLite, and its numbers in MySQL.
_CAUSES = {
    "Other rows refer to this, or it refers to a row that is gone.": (
        "23503 23001 SQLITE_CONSTRAINT_FOREIGNKEY 1451 1452"
    ),
    "Another row has this already.": (
        "23505 SQLITE_CONSTRAINT_UNIQUE SQLITE_CONSTRAINT_PRIMARYKEY 1062"
    ),
    "This is required.": "23502 SQLITE_CONSTRAINT_NOTNULL 1048 1364",
    "The database has a rule against this value.": "23514 SQLITE_CONSTRAINT_CHECK 3819 4025",
    "This is too long or too large for the database.": "22001 22003 1264 1406",
    "The database cannot read this value.": "22P02 22007 22008 22021 SQLITE_MISMATCH 1292 1366",
    "The database is busy, so nothing was changed. Try again.": (
        "40001 40P01 55P03 SQLITE_BUSY 1205 1213"
    ),
    "This account may not change the database.": "25006 42501 SQLITE_READONLY 1142 1792",
}
_BY_CODE = {code: why for why, codes in _CAUSES.items() for code in codes.split()}


def explained(error: DBAPIError, entity: Entity) -> tuple[str, list[str]]:
    """Returns the reason, and the fields that the error names, itself or through a check."""
    cause, args = error.orig, error.orig.args if error.orig else ()
    message = (str(args[-1] if args else cause).splitlines() or [""])[0]
    code = getattr(cause, "sqlite_errorname", None) or (args[0] if len(args) > 1 else None)
    words = set(re.findall(r"\w+", message.casefold()))
    for check in entity.checks:
        if check.name in words:
            return f"This breaks the rule {check.name}: {check.condition}.", [*check.fields]
    why = _BY_CODE.get(str(code or getattr(cause, "sqlstate", None)))
    fields = [field.name for field in entity.fields if field.column.casefold() in words]
    # What is left is mostly a trigger's own message, which its author wrote for people.
    return why or f"The database refused this: {message}", fields

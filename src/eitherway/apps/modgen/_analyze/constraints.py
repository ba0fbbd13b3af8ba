"""Adds keys, checks and indexes to a table, under the names that a later migration would drop."""

from sqlglot import exp

from eitherway.apps.modgen._analyze.schema import Check, Dialect, Index, Reference, Table
from eitherway.apps.modgen._analyze.syntax import full_name, name_of, sqlglot_name


def add_key(table: Table, name: str | None, columns: list[str]) -> None:
    table.key = table.named[(name or f"{table.name}_pkey").lower()] = columns


def add_unique(table: Table, name: str | None, columns: list[str], dialect: Dialect) -> None:
    implied = columns[0] if dialect == "mysql" else _implied_name(table, columns, "key")
    table.unique.append(columns)
    table.named[(name or implied).lower()] = columns


def adopt_index(table: Table, name: str, index: str, *, is_key: bool) -> None:
    """Makes a unique index a constraint, whose name it then goes by."""
    if not isinstance(columns := table.named.get(index.lower()), list):
        raise ValueError(f"The unique index {index[:60]!r} is not defined earlier.")
    table.named[name.lower()] = table.named.pop(index.lower())
    if is_key:
        table.drop(columns)
        add_key(table, name, columns)


def add_reference(
    table: Table, name: str | None, columns: list[str], clause: exp.Expr, dialect: Dialect
) -> None:
    """Raises `ValueError` unless the clause holds a REFERENCES."""
    if not ((found := clause.find(exp.Reference)) and (target := found.find(exp.Table))):
        raise ValueError("A foreign key has no REFERENCES clause.")
    options = {str(option).upper() for option in found.args.get("options") or ()}
    reference = Reference(
        columns,
        full_name(target.sql(sqlglot_name(dialect)), dialect),
        [name_of(column, dialect) for column in found.this.expressions],
        next((one for one in ("CASCADE", "SET NULL") if f"ON DELETE {one}" in options), None),
    )
    implied = _implied_name(table, columns, "fkey")
    if dialect == "mysql":
        implied = f"{table.name}_ibfk_{1 + sum('_ibfk_' in known for known in table.named)}"
    table.references.append(reference)
    table.named[(name or implied).lower()] = reference


def add_check(table: Table, name: str | None, condition: exp.Expr | None, source: str) -> None:
    columns = {column.name for column in condition.find_all(exp.Column)} if condition else set()
    name = name or _implied_name(table, list(columns) if len(columns) == 1 else [], "check")
    table.checks.append(check := Check(name, condition, " ".join(source.split())))
    table.named[name.lower()] = check


def add_index(table: Table, name: str | None, columns: list[str], *, is_plain: bool) -> None:
    name = name or _implied_name(table, columns, "idx")
    table.indexes.append(index := Index(name, columns, is_plain and bool(columns)))
    table.named[name.lower()] = index


def _implied_name(table: Table, columns: list[str], suffix: str) -> str:
    """The name that PostgreSQL gives."""
    return "_".join([table.name, *columns, suffix])

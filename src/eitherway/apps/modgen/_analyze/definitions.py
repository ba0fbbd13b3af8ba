"""Reads a table's columns and constraints one at a time, so that a bad one loses no other."""

import logging
import re

import sqlglot
from sqlglot import exp

from eitherway.apps.modgen._analyze.schema import Column, Dialect, Reference, Schema, Table
from eitherway.apps.modgen._analyze.syntax import (
    IDENTIFIER,
    NAME,
    bracketed,
    full_name,
    identifier,
    names_in,
    pattern,
)
from eitherway.apps.modgen._analyze.types import type_of
from eitherway.apps.modgen._module import Default, Type

NOW = (
    r"\(*\s*(?:(?:now|clock_timestamp|statement_timestamp|transaction_timestamp|utc_timestamp|"
    r"sysdate|curdate|unix_timestamp|unixepoch)\s*\(\d?\)|"
    r"(?:current_timestamp|current_date|localtimestamp)(?:\s*\(\d?\))?|"
    r"(?:datetime|date|strftime|unixepoch|julianday)\s*\([^()]*'now'[^()+-]*\)|"
    r"strftime\s*\('[^']*',\s*'now'(?:,\s*'localtime')?\)|"
    r"timezone\s*\('\w+'(?:::text)?,\s*(?:now\(\)|current_timestamp)\))"
    r"(?:\s+at\s+time\s+zone\s+'\w+'(?:::text)?)?\s*\)*"
)
"""Matches an SQL expression that is exactly the current time."""

# Silence sqlglot's warnings: we report what it cannot parse ourselves.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())

_CONSTRAINT = pattern(
    rf"(?:CONSTRAINT (?:{IDENTIFIER}\s*)??)?"
    r"(PRIMARY KEY|FOREIGN KEY|UNIQUE|CHECK|EXCLUDE|FULLTEXT|SPATIAL|PERIOD FOR|NOT NULL)\b"
    r"((?:[^(\"`]|\"[^\"]*\"|`[^`]*`)*)(.*)"
)
_INDEX = pattern(rf"(KEY|INDEX)\b\s*(?:{IDENTIFIER}\s*)?(USING \w+\s*)?\(\s*[^\d\s']")
_REFERENCES = pattern(rf"\bREFERENCES\b\s*({NAME})\s*(\(.*)?")
_ON_DELETE = pattern("ON DELETE (CASCADE|SET NULL)")
_TYPE = pattern(
    r"(?:\((?:'(?:[^']|'')*'|[^()'])*\)|\"[^\"]*\"|(?!\b(?:NOT|NULL|DEFAULT|PRIMARY|UNIQUE|REFERENCES|"
    r"CHECK|CONSTRAINT|COLLATE|GENERATED|AS|AUTO_?INCREMENT|COMMENT|CHARACTER SET|CHARSET|ON)\b).)*"
)
_UNSUPPORTED_BY_SQLGLOT = pattern(
    r"\b(?:(?:NOT )?DEFERRABLE|INITIALLY \w+|NOT VALID|ON CONFLICT \w+|(?:IN)?VISIBLE|SRID \d+)\b"
)
_IS_NOW = pattern(NOW)


def add_definition(schema: Schema, table: Table, text: str) -> None:
    """Adds a column or a constraint to the table. Raises `ValueError`."""
    if found := _CONSTRAINT.fullmatch(text):
        _add_constraint(table, " ".join(found[1].upper().split()), found[3], schema.dialect)
    elif not (schema.dialect == "mysql" and _INDEX.match(text)):
        _add_column(schema, table, text)


def set_default(column: Column, text: str, dialect: Dialect) -> None:
    for constraint in _constraints(f"DEFAULT {text}", dialect):
        _apply_default(column, constraint.this, dialect)


def _add_constraint(table: Table, kind: str, rest: str, dialect: Dialect) -> None:
    if kind not in ("PRIMARY KEY", "FOREIGN KEY", "UNIQUE"):
        return
    inside, after = bracketed(rest)
    columns = names_in(inside, dialect)
    if kind == "PRIMARY KEY":
        table.key = columns
    elif kind == "FOREIGN KEY":
        table.references.append(_reference(columns, after, dialect))
    elif columns:
        table.unique.append(columns)


def _reference(columns: list[str], text: str, dialect: Dialect) -> Reference:
    if not (found := _REFERENCES.search(text)):
        raise ValueError("A foreign key has no REFERENCES clause.")
    targets = names_in(bracketed(found[2])[0], dialect) if found[2] else []
    action = (clause := _ON_DELETE.search(text)) and " ".join(clause[1].upper().split())
    return Reference(columns, full_name(found[1], dialect), targets, action or None)


def _add_column(schema: Schema, table: Table, text: str) -> None:
    if not (name := re.match(IDENTIFIER, text)):
        raise ValueError(f"{text[:40]!r} is not a column definition.")
    rest, dialect = text[name.end() :].strip(), schema.dialect
    type_sql = rest[: _TYPE.match(rest).end()]  # type: ignore[union-attr]
    column = Column(identifier(name[0], dialect), type_of(type_sql, schema.types))
    if re.match(r"(?i)(small|big)?serial", type_sql):
        column.filled = "serial"
    old = table.column(column.name)
    if old and old.name == column.name:
        table.columns[table.columns.index(old)] = column
    else:
        table.columns.append(column)
    for constraint in _constraints(rest[len(type_sql) :], dialect):
        match constraint:
            case exp.NotNullColumnConstraint():
                column.nullable = bool(constraint.args.get("allow_null"))
            case exp.PrimaryKeyColumnConstraint():
                table.key = [column.name]
            case exp.UniqueColumnConstraint():
                table.unique.append([column.name])
            case exp.Reference():
                table.references.append(_reference([column.name], constraint.sql(dialect), dialect))
            case exp.DefaultColumnConstraint():
                _apply_default(column, constraint.this, dialect)
            case exp.OnUpdateColumnConstraint():
                column.touched = True
            case exp.CommentColumnConstraint():
                column.comment = constraint.name
            case exp.ComputedColumnConstraint():
                column.filled = "computed"
            case exp.GeneratedAsIdentityColumnConstraint() | exp.AutoIncrementColumnConstraint():
                column.filled = "computed" if constraint.args.get("expression") else "serial"


def _constraints(text: str, dialect: Dialect) -> list[exp.Expr]:
    """Parses a column's constraints with a dummy type, as SQLite allows any words as a type."""
    if not text.strip():
        return []
    for attempt in (text, _UNSUPPORTED_BY_SQLGLOT.sub(" ", text)):
        try:
            parsed = sqlglot.parse_one(f"CREATE TABLE t (c TEXT {attempt})", read=dialect)
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
        if column := parsed.find(exp.ColumnDef):
            return [item.args.get("kind") or item for item in column.constraints]
    raise ValueError(f"{' '.join(text.split())[:80]!r} is not understood.")


def _apply_default(column: Column, value: exp.Expr, dialect: Dialect) -> None:
    while isinstance(value, exp.Cast | exp.Paren):
        value = value.this
    sql = value.sql(dialect)
    if re.match(r"(?i)nextval\(", sql):
        column.filled = "serial"
    elif re.search(r"(?i)\b(gen_random_uuid|uuid_generate_v\d|uuid(v\d)?)\(", sql):
        column.filled = "uuid"
    elif _IS_NOW.fullmatch(sql) and column.type.kind != "integer":
        column.filled = "now"
    elif isinstance(value, exp.Literal | exp.Neg | exp.Boolean | exp.Column | exp.BitString):
        literal = sql if isinstance(value, exp.Neg | exp.Boolean) else value.name
        if column.type.kind == "boolean" and literal.isdecimal() and int(literal) > 1:
            column.type = Type(kind="integer", size=4)  # A tinyint(1) that is not a boolean.
        column.default = typed_default(literal, column.type)


def typed_default(text: str, kind: Type) -> Default:
    """Converts a default to the column's type. None if it does not fit, like MySQL's zero date."""
    try:
        match kind.kind:
            case "boolean":
                return text.lower() in ("1", "t", "true", "y", "yes", "on")
            case "integer":
                return int(text)
            case "decimal" | "float":
                return float(text) if re.fullmatch(r"-?\d{1,30}(\.\d*)?", text) else None
            case "choice":
                return text if text in kind.choices else None
    except ValueError:
        return None
    return text if kind.kind in ("string", "text") else None
